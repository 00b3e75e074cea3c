import pytest

from lookalike_client import Client, LookalikeError
from tests.app.http.calls import TOKEN, jpeg
from tests.running import lookalike, lookalike_json


@pytest.fixture(scope="module")
def client(shop):
    """With two pictures of the product A, and one of B."""
    with Client(str(shop.base_url), TOKEN) as client:
        added = [
            client.add(jpeg("coffee", n), metadata={"sku": sku, "price": 150}) for n, sku in enumerate("AAB")
        ]
        yield client
        client.delete(*(it.id for it in added))


def prices(client):
    return [it.metadata.get("price") for it in client.images(filter={"sku": {"$in": ["A", "B"]}})]


def test_a_product_changes_whole(client, shop):
    done = client.update_all({"metadata": {"price": 79}, "label": "mug"}, where={"sku": "A"})
    assert done.ids == [it.id for it in client.images(label="mug", filter={"price": {"$lt": 80}})]
    assert (done.updated, prices(client)) == (2, ["79", "79", "150"])
    assert client.update_all({"label": "cup"}, where={"sku": "C"}).updated == 0
    patch = '{"metadata": {"price": null}}'
    assert lookalike_json("update", patch, "--where", "sku:B", "--collection", shop.root)["updated"] == 1
    assert prices(client) == ["79", "79", None]


@pytest.mark.parametrize(
    ("patch", "filters", "cause"),
    [
        ({"metadata": {"price": 1}}, {}, "at least one filter"),
        ({"metadata": {"price": 1}}, {"label": "", "filter": {}}, "at least one filter"),
        ({"external_id": "A"}, {"where": {"sku": "A"}}, "external_id"),
        ({"metadata": {"price": 1, "note": "x" * 63_970}}, {"where": {"sku": "A"}}, "limit"),
    ],
)
def test_a_refused_patch_changes_nothing(client, patch, filters, cause):
    before = prices(client)
    with pytest.raises(LookalikeError, match=cause):
        client.update_all(patch, **filters)
    assert prices(client) == before


def test_the_command_names_a_bad_patch(shop):
    done = lookalike("update", '{"lat": 100, "lon": 0}', "--tag", "a", "--collection", shop.root, check=False)
    assert (done.returncode, "lat is not valid" in done.stderr) == (1, True)
