"""Search by description, classes without training and places beyond the collection, through a real server."""

import io

import av
import pytest

from tests.app.http.calls import TOKEN, bearer, body, detail, encoded, jpeg, search, upload
from tests.photos import photo, view
from tests.running import lookalike, lookalike_json, serving, wait_until

pytestmark = pytest.mark.slow

ANONYMOUS = {"Authorization": ""}


@pytest.fixture(scope="module")
def described(copy_of_album):
    """The album with --text, on a server that follows no folder and lets anyone search."""
    root = copy_of_album()
    with serving("--collection", root, "--text", "--token", TOKEN, "--public", "search") as client:
        client.headers.update(bearer())
        client.root = root
        wait_for_pass(client)
        yield client


def wait_for_pass(client):
    wait_until(lambda: not body(client.get("/api/status"))["work"], 600)
    assert body(client.get("/api/status"))["text"]["fault"] is None


def find(client, text, headers=None, **parameters):
    return body(client.get("/api/search", params={"text": text, **parameters}, headers=headers))["results"]


def labels(results):
    return [it["label"] for it in results]


def ask(client, route, content, status=200, headers=None, **parameters):
    return body(
        client.post(f"/api/{route}", params=parameters, files=upload(content), headers=headers), status
    )


def test_a_share_is_searched_by_sentence_and_covers_only_its_own_images(described):
    holder = bearer(body(described.post("/api/shares", params={"label": ["coffee", "rocket"]}), 201)["token"])
    found = body(described.get("/api/search", params={"text": "a cat"}, headers=holder))
    assert found["coverage"] == {"done": 6, "total": 6}
    assert len(found["results"]) == 6 and found["results"][0]["score"] < 0.2
    assert find(described, "a cup of coffee", holder)[0]["external_id"].startswith("coffee")


def test_while_it_is_off_every_question_says_how_to_turn_it_on(local):
    for response in (
        local.get("/api/search", params={"text": "a cat"}),
        local.get("/api/images/1/similar", params={"text": "in red"}),
        local.post("/api/classify", params={"candidate": "cat"}, files=upload(jpeg("chelsea"))),
    ):
        assert "`lookalike index --text`" in detail(response, 409)
    assert local.put("/api/text").status_code == 401
    status = body(local.get("/api/status"))
    assert (status["work"], status["text"]["on"], status["text"]["done"]) == (None, False, 0)


@pytest.mark.parametrize(
    ("text", "label"),
    [("a tabby cat", "chelsea"), ("eine Tasse Kaffee", "coffee"), ("発射台のロケット", "rocket")],
)
def test_a_sentence_in_any_language_finds_its_pictures(described, text, label):
    found = body(described.get("/api/search", params={"text": text}))
    assert found["coverage"] == {"done": 18, "total": 18}
    assert labels(found["results"][:3]) == [label] * 3
    assert found["results"][0]["score"] > 0.5 > 0.2 > found["results"][3]["score"]


def test_what_the_collection_lacks_gives_only_weak_results(described):
    assert find(described, "a giraffe drinking from a river")[0]["score"] < 0.1


def test_filters_groups_and_pages_apply(described):
    everything = find(described, "a cat")
    assert len(everything) == 18
    assert find(described, "a cat", k=4, offset=2) == everything[2:6]
    assert find(described, "a cat", label="rocket") == [it for it in everything if it["label"] == "rocket"]
    assert find(described, "a cat", min_score=0.1) == [it for it in everything if it["score"] >= 0.1]
    assert labels(find(described, "a cat", group_by="label")) == list(dict.fromkeys(labels(everything)))
    assert set(labels(find(described, "a cat", near="40,116", radius_km=99))) == {"china"}


@pytest.mark.parametrize(
    "parameters", [{}, {"text": " "}, {"text": "a" * 5000}, {"text": "a cat", "mode": "instance"}]
)
def test_a_bad_text_query_is_refused(described, parameters):
    assert described.get("/api/search", params=parameters).status_code == 422


def test_an_upload_follows_by_itself_and_a_sentence_finds_the_moment_in_a_video(described):
    with av.open(file := io.BytesIO(), "w", "mp4") as video:
        stream = video.add_stream("mpeg4", rate=1, width=320, height=240, bit_rate=2_000_000)
        for name in ["brick"] * 6 + ["flower"] * 6:
            video.mux(stream.encode(av.VideoFrame.from_image(photo(name).resize((320, 240)))))
        video.mux(stream.encode())
    added = body(described.post("/api/images", files=upload(file.getvalue(), "walk.mp4")), 201)
    wait_for_pass(described)
    flower, wall = (find(described, text) for text in ("an orange flower", "a grey brick wall"))
    assert flower[0]["id"] == wall[0]["id"] == added["id"]
    assert wall[0]["time_s"] < 6 <= flower[0]["time_s"]
    assert [it["id"] for it in flower].count(added["id"]) == 1

    described.delete(f"/api/images/{added['id']}").raise_for_status()
    assert len(find(described, "an orange flower")) == 18


def test_a_sentence_steers_a_picture(described):
    grey = body(described.post("/api/images", files=upload(encoded(view("coffee", 4).convert("L")))), 201)
    wait_for_pass(described)
    [cup] = find(described, "a cup", label="coffee", k=1)
    query, options = jpeg("coffee", 5), {"text": "in black and white"}

    assert search(described, query, text="in red")[0]["label"] == "coffee"
    steered = search(described, query, **options)
    assert steered[0]["id"] == grey["id"]
    assert body(described.post("/api/search", data=options, files=upload(query)))["results"] == steered
    similar = body(described.get(f"/api/images/{cup['id']}/similar", params=options))["results"]
    assert similar[0]["id"] == grey["id"] and cup["id"] not in [it["id"] for it in similar]
    described.delete(f"/api/images/{grey['id']}").raise_for_status()


def test_a_sentence_excludes_by_words_or_by_examples(described):
    assert labels(find(described, "a person -astronaut")[:3]) == ["camera"] * 3
    assert labels(find(described, "a person who is not a photographer")[:3]) == ["astronaut"] * 3
    first, second, *_ = find(described, "a person")
    after = find(described, "a person", unlike=first["id"])
    assert first["label"] == second["label"] != after[0]["label"] and len(after) == 17


def test_examples_steer_as_a_picture_does(described):
    [cup] = find(described, "a cup", label="coffee", k=1)
    similar = body(described.get(f"/api/images/{cup['id']}/similar", params={"text": "in red"}))["results"]
    assert find(described, "in red", like=cup["id"]) == similar


def test_candidates_are_named_without_training_or_none_of_them_is(described):
    named = ask(described, "classify", jpeg("flower"), candidate=["dog", "Flower", "flower", "car"])
    assert named["source"] == "candidates" and len(named["predictions"]) == 3
    assert named["predictions"][0]["label"] == "Flower" and named["predictions"][0]["probability"] > 0.7
    wrong = ask(described, "classify", jpeg("flower"), candidate=["dog", "car"])["predictions"]
    assert sum(it["probability"] for it in wrong) < 0.1
    assert "empty" in ask(described, "classify", jpeg("flower"), 422, candidate=["dog", " "])["detail"]
    own = ask(described, "classify", jpeg("chelsea", 5))
    assert (own["source"], own["predictions"][0]["label"]) == ("collection", "chelsea")


def test_the_world_answers_only_where_the_collection_does_not_know_the_spot(described):
    assert ask(described, "geocode", jpeg("china", 5))["estimate"]["source"] == "collection"
    for placeless in ("page", "coffee"):
        answer = ask(described, "geocode", jpeg(placeless))
        assert answer["estimate"] is None and "anywhere" in answer["reason"]


def test_a_stranger_may_search_but_learns_no_path_and_has_few_candidates(described):
    [best] = find(described, "a chinese palace", ANONYMOUS, k=1)
    assert (best["label"], best["path"], best["location"], best["place"]) == (None, None, None, None)
    assert best["external_id"].startswith("china-")
    assert ask(described, "analyze", jpeg("china"), headers=ANONYMOUS)["geocode"] is None
    ask(described, "classify", jpeg("china"), 401, ANONYMOUS, candidate=list(map(str, range(51))))
    assert described.delete("/api/text", headers=ANONYMOUS).status_code == 401


def test_the_command_line_gives_the_same_answers(described):
    found = lookalike_json("search", "--text", "a cat", "--collection", described.root)
    assert found["results"] == find(described, "a cat")
    assert "--text" in lookalike("search", "--collection", described.root, check=False).stderr


def test_turned_off_and_on_again_it_has_kept_its_vectors(described):
    before = find(described, "a cat")
    assert not body(described.delete("/api/text"))["on"]
    assert described.get("/api/search", params={"text": "a cat"}).status_code == 409
    wait_until(lambda: not list(described.root.glob("derived/textpart-*")))
    assert body(described.put("/api/text"))["on"]
    wait_for_pass(described)
    assert find(described, "a cat") == before
