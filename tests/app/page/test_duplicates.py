from playwright.sync_api import expect


def test_a_choice_in_the_page_is_kept_and_can_be_undone(visit, demo):
    page = visit(demo, f"#token={demo.token}")
    page.get_by_role("link", name="Duplicates").click()
    group = page.locator(".card", has_text="2 identical files")
    expect(group.locator(".reason")).to_contain_text("likeliest home")
    group.get_by_label("File to keep").select_option(index=1)
    group.get_by_role("button", name="Keep only this").click()
    expect(group.locator(".note")).to_contain_text(["spare", "keep"])
    page.reload()
    expect(group.locator(".reason")).to_contain_text("cat-copy.jpg: you chose it")

    group.get_by_role("button", name="Undo my choice").click()
    group.get_by_role("button", name="Not copies").click()
    expect(group.locator(".reason")).to_contain_text("not copies")
    page.reload()
    expect(page.locator(".card").first).to_be_visible()
    expect(group).to_have_count(0)
    page.get_by_role("link", name="Dismissed groups").click()
    group.get_by_role("button", name="Undo my choice").click()
    expect(group.locator(".reason")).to_contain_text("withdrawn")
