"""Sentences that name what a picture says."""

import pytest

from tests.app.http.calls import TOKEN, bearer, body
from tests.photos import photo, save
from tests.running import lookalike, serving
from tests.samples.documents import TICKET, printed

pytestmark = pytest.mark.slow


def receipt(shop, *goods):
    return printed([shop, "RECEIPT", *goods, "TOTAL 12.50", "Thank you"], (360, 520), 24)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, collection = tmp_path_factory.mktemp("papers"), tmp_path_factory.mktemp("served") / "collection"
    save(receipt("ALDI", "Cat food 4.00", "Bread 8.50"), folder / "aldi.png")
    save(receipt("Harbour Hardware", "Hinges 4.00", "Varnish 8.50"), folder / "hardware.png")
    save(printed(TICKET), folder / "ticket.png")
    save(photo("chelsea"), folder / "cat.jpg")
    lookalike("index", folder, "--text", "--ocr", "--collection", collection)
    with serving("--collection", collection, "--token", TOKEN, "--public", "search") as client:
        yield client


def scores(server, text, **options):
    """By path, best first."""
    paths = {it["id"]: it["path"] for it in body(server.get("/api/images", headers=bearer()))["images"]}
    results = body(server.get("/api/search", params={"text": text}, **options))["results"]
    return {paths[it["id"]]: it["score"] for it in results}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("flight BA2490", "ticket.png"),
        ("receipt from aldi", "aldi.png"),
        ("receipt for varnish", "hardware.png"),
        ("a receipt with some bread", "aldi.png"),
        ("a cat waiting for its food", "cat.jpg"),
    ],
)
def test_the_picture_with_the_rare_words_comes_first_if_it_is_of_the_right_kind(server, text, first):
    assert next(iter(scores(server, text, headers=bearer()))) == first


def test_a_receipt_of_another_shop_is_doubted(server):
    assert max(scores(server, "receipt from Lidl", headers=bearer()).values()) <= 0.5
    assert max(scores(server, "a shop receipt", headers=bearer()).values()) > 0.5


def test_the_words_move_no_result_for_a_stranger(server):
    with_words, without = (scores(server, 'cat "Varnish 8.50"', headers=it) for it in (bearer(), {}))
    assert with_words["hardware.png"] >= 0.9 > without["hardware.png"]
