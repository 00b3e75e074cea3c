from app.duplicates.clearing import move_copies
from app.duplicates.groups import Options
from lookalike_client import Client
from tests.running import serving

TOKEN = "a-token-that-writes"


def test_choices_need_the_token_and_steer_the_command_but_move_nothing(library):
    for number, path in enumerate(["a.jpg", "old/a.jpg", "b.jpg", "old/b.jpg"]):
        library.put(path, number // 2)
    library.index(library.folder)
    ids = library.ids()
    a, b = ([ids[name], ids[f"old/{name}"]] for name in ("a.jpg", "b.jpg"))
    with serving("--collection", library.root, "--token", TOKEN) as client:

        def choose(**choice):
            return client.post("/api/duplicates/choices", json=choice).status_code

        assert choose(images=a, keep=a[1]) == 401
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        assert [choose(images=a, keep=b[0]), choose(images=[]), choose(images=[999], keep=999)] == [
            422,
            422,
            404,
        ]
        assert [choose(images=a, keep=a[1]), choose(images=b, not_copies=True)] == [204, 204]
        [group] = client.get("/api/duplicates").json()["groups"]
        assert ([it["id"] for it in group["images"]], group["chosen"]) == (a[::-1], True)
    assert len(list(library.folder.rglob("*.jpg"))) == 4
    move_copies(library.collection, library.home / "out", Options())
    assert sorted(library.ids()) == ["b.jpg", "old/a.jpg", "old/b.jpg"]


def test_the_client_keeps_a_spare_too_and_only_the_owner_learns_the_command(library):
    for path in ("a.jpg", "old/a.jpg", "tmp/a.jpg"):
        library.put(path, 0)
    library.index(library.folder)
    with serving("--collection", library.root, "--token", TOKEN, "--public", "read") as stranger:
        assert stranger.get("/api/duplicates").json()["command"] is None
        told = stranger.get("/api/duplicates", headers={"Authorization": f"Bearer {TOKEN}"}).json()["command"]
        assert str(library.root) in told
        with Client(str(stranger.base_url), TOKEN) as client:
            ids = [it.id for it in client.duplicates()[0].images]
            client.choose_duplicates(ids, keep_too=ids[1])
            [group] = client.duplicates()
    assert [(it.spare, it.kept_too) for it in group.images] == [(False, False), (False, True), (True, False)]
