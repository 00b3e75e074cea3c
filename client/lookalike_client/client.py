"""The questions that a server answers, and the changes that it takes."""

import json
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import date, datetime
from itertools import islice, repeat
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self, TypedDict, TypeVar, Unpack
from urllib.parse import quote

from pydantic import BaseModel

from lookalike_client import bodies
from lookalike_client.batching import send_each
from lookalike_client.connection import Connection, LookalikeError
from lookalike_client.gallery import Gallery
from lookalike_client.pictures import Picture, as_upload

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Body = TypeVar("Body", bound=BaseModel)
Pending = TypeVar("Pending", bodies.Clusters, bodies.Layout)
Region = tuple[int, int, int, int]
Topic = Literal["mislabelled", "outliers", "labels", "places"]
Key = int | str
"""An image's id, or as text its external_id."""

# The most that the server takes in one request.
PAGE = 500
EDITS = 1000
POLL_EVERY_S = 0.5


class Filters(TypedDict, total=False):
    label: str | Sequence[str]
    tag: str | Sequence[str]
    q: str
    taken_after: str | date
    taken_before: str | date
    kind: Literal["image", "video"]
    folder: str
    path_prefix: str
    where: Mapping[str, str | float]
    filter: Mapping[str, Any]
    has_location: bool
    near: tuple[float, float]
    radius_km: float
    area: tuple[float, float, float, float]


class SearchOptions(Filters, total=False):
    mode: bodies.Mode
    min_score: float
    group_by: str
    fold_copies: bool


class Description(TypedDict, total=False):
    label: str | None
    external_id: str | None
    lat: float | None
    lon: float | None
    taken_at: str | date | None
    tags: Sequence[str] | None
    metadata: Mapping[str, str | float | None] | None


class Client:
    """A client of one server. `url` may end in its root path, and `token` defaults to LOOKALIKE_TOKEN.

    The methods that end in `_each` take any number of pictures, lazily, and give for each its answer or its error.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        token: str | None = None,
        timeout_s: float = 300,
        retries: int = 5,
    ) -> None:
        self._connection = Connection(url, token, timeout_s, retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def search(
        self,
        picture: Picture | None = None,
        text: str | None = None,
        k: int = 20,
        region: Region | None = None,
        like: Sequence[int] = (),
        unlike: Sequence[int] = (),
        **options: Unpack[SearchOptions],
    ) -> Gallery[bodies.Result]:
        """Search by a picture, a sentence, the ids of images that are wanted and not, or any of these together."""
        method, sent = ("GET", {}) if picture is None else ("POST", {"file": picture})
        asked = {"text": text, "region": region, "like": list(like), "unlike": list(unlike)}
        return self._results(method, "api/search", k, {**options, **asked}, sent)

    def similar(self, image_id: int, k: int = 20, **options: Unpack[SearchOptions]) -> Gallery[bodies.Result]:
        return self._results("GET", f"api/images/{image_id}/similar", k, options, {})

    def objects(
        self,
        picture: Picture,
        k: int = 5,
        region: Region | None = None,
        min_score: float = 0,
        **filters: Unpack[Filters],
    ) -> list[bodies.FoundObject]:
        """Each thing in a photo that the collection knows, with its box and `k` results, surest first."""
        options = {**filters, "k": k, "region": region, "min_score": min_score}
        return self._ask(bodies.Objects, "POST", "api/objects", options, file=picture).objects

    def classify(
        self, picture: Picture, k: int = 5, candidates: Sequence[str] = (), region: Region | None = None
    ) -> bodies.Classification:
        options = {"k": k, "candidate": list(candidates), "region": region}
        return self._ask(bodies.Classification, "POST", "api/classify", options, file=picture)

    def geocode(self, picture: Picture, region: Region | None = None) -> bodies.Geocode:
        return self._ask(bodies.Geocode, "POST", "api/geocode", {"region": region}, file=picture)

    def compare(self, a: Picture, b: Picture) -> bodies.Comparison:
        return self._ask(bodies.Comparison, "POST", "api/compare", a=a, b=b)

    def embed(self, pictures: Iterable[Picture]) -> "NDArray[np.float32]":
        """(N, D) unit vectors. A bad picture raises, so that rows always match pictures."""
        import numpy as np

        rows = []
        for answer in self._each(bodies.Embedding, "embed", pictures):
            if isinstance(answer, LookalikeError):
                raise answer
            rows.append(np.array(answer.embedding, np.float32))
        return np.array(rows, np.float32)

    def search_each(
        self, pictures: Iterable[Picture], k: int = 20, **options: Unpack[SearchOptions]
    ) -> Iterator[Gallery[bodies.Result] | LookalikeError]:
        for answer in self._each(bodies.Search, "search", pictures, {**options, "k": k}):
            yield answer if isinstance(answer, LookalikeError) else Gallery(answer.results, self.thumbnail)

    def classify_each(
        self, pictures: Iterable[Picture], k: int = 5, candidates: Sequence[str] = ()
    ) -> Iterator[bodies.Classification | LookalikeError]:
        return self._each(
            bodies.Classification, "classify", pictures, {"k": k, "candidate": list(candidates)}
        )

    def geocode_each(self, pictures: Iterable[Picture]) -> Iterator[bodies.Geocode | LookalikeError]:
        return self._each(bodies.Geocode, "geocode", pictures)

    def info(self) -> bodies.Info:
        return self._ask(bodies.Info, "GET", "api/info")

    def status(self) -> bodies.Status:
        return self._ask(bodies.Status, "GET", "api/status")

    def turn(self, option: str, on: bool) -> bodies.PassStatus:
        """Turn a pass on or off, such as "text". Its work follows in the background: see `status`."""
        return self._ask(bodies.PassStatus, "PUT" if on else "DELETE", f"api/{option}")

    def image(self, key: Key) -> bodies.Image:
        return self._ask(bodies.Image, "GET", _address(key))

    def images(
        self, sort: Literal["id", "taken_at", "-taken_at"] = "id", **filters: Unpack[Filters]
    ) -> Iterator[bodies.Image]:
        """The images that pass the filters, fetched a page at a time."""
        after: int | None = 0
        while after is not None:
            options = {**filters, "sort": sort, "limit": PAGE, "after": after}
            page = self._ask(bodies.ImagePage, "GET", "api/images", options)
            yield from page.images
            after = page.next_after

    def show(self, images: Iterable[bodies.Image]) -> Gallery[bodies.Image]:
        return Gallery(images, self.thumbnail)

    def words(self, image_id: int, frame: int = 0, q: str | None = None) -> bodies.Words:
        """The lines of text that were read in a picture. Those with a word of `q` have `matches`."""
        return self._ask(bodies.Words, "GET", f"api/images/{image_id}/words", {"frame": frame, "q": q})

    def thumbnail(self, image: bodies.Image) -> bytes:
        """A JPEG."""
        return self._connection.request("GET", f"api/images/{image.id}/thumbnail", {"frame": image.frame})

    def add(self, picture: Picture, **description: Unpack[Description]) -> bodies.Image:
        """Add a picture. With an `external_id`, it replaces the image that has that key."""
        [added] = self.add_each([picture], [description])
        if isinstance(added, LookalikeError):
            raise added
        return added

    def add_each(
        self, pictures: Iterable[Picture], descriptions: Iterable[Description] | None = None
    ) -> list[bodies.Image | LookalikeError]:
        """Add pictures. The result is a list, so that all are added even if it is not read."""
        return list(self._each(bodies.Image, "images", pictures, descriptions=descriptions))

    def update(self, key: Key, **description: Unpack[Description]) -> bodies.Image:
        """Correct an image. None clears a field. `metadata` changes only the keys that it names."""
        answer = self._connection.request("PATCH", _address(key), **_merge_patch(description))
        return bodies.Image.model_validate_json(answer)

    def update_all(self, patch: Description, **filters: Unpack[Filters]) -> bodies.Updates:
        """As `update`, for every image that passes: `update_all({"metadata": {"price": 79}}, where={"sku": "A"})`."""
        answer = self._connection.request("PATCH", "api/images", filters, **_merge_patch(patch))
        return bodies.Updates.model_validate_json(answer)

    def update_each(self, changes: Iterable[Mapping[str, Any]]) -> bodies.Changed:
        """Give each image its own change: `{"id": 7, "label": "cat"}`. To take them back, pass the answer's `undo`."""
        whole, waiting = bodies.Changed(images=[], not_found=[], undo=[]), iter(changes)
        while batch := list(islice(waiting, EDITS)):
            content, headers = (
                json.dumps({"changes": batch}, default=str),
                {"Content-Type": "application/json"},
            )
            part = bodies.Changed.model_validate_json(
                self._connection.request("POST", "api/batch/correct", content=content, headers=headers)
            )
            whole.images += part.images
            whole.not_found += part.not_found
            whole.undo += part.undo
        return whole

    def delete(self, *keys: Key, trash: bool = False) -> bodies.Deletions:
        whole, waiting = bodies.Deletions(deleted=0, not_found=[]), iter(keys)
        while batch := list(islice(waiting, EDITS)):
            ids, names = (
                [int(it) for it in batch if not isinstance(it, str)],
                [it for it in batch if isinstance(it, str)],
            )
            body = {"ids": ids, "external_ids": names, "trash": trash}
            part = bodies.Deletions.model_validate_json(
                self._connection.request("POST", "api/batch/delete", json=body)
            )
            whole.deleted += part.deleted
            whole.not_found += part.not_found
        return whole

    def restore(self, image_id: int) -> bodies.Image:
        return self._ask(bodies.Image, "POST", f"api/images/{image_id}/restore")

    def duplicates(self, dismissed: bool = False) -> list[bodies.DuplicateGroup]:
        """Every group of copies, with the file to keep first. It waits until the search is complete."""
        groups: list[bodies.DuplicateGroup] = []
        while True:
            options = {"limit": PAGE, "offset": len(groups), "dismissed": dismissed}
            page = self._ask(bodies.Duplicates, "GET", "api/duplicates", options)
            groups = groups + page.groups if page.complete else []
            if page.complete and (len(groups) >= page.total or not page.groups):
                return groups

    def choose_duplicates(
        self,
        images: Sequence[int],
        keep: int | None = None,
        keep_too: int | None = None,
        not_copies: bool = False,
    ) -> None:
        """Of a group's images, `keep` only one, `keep_too` a spare one, or keep all. With none, undo the choice."""
        body = {"images": list(images), "keep": keep, "keep_too": keep_too, "not_copies": not_copies}
        self._connection.request("POST", "api/duplicates/choices", json=body)

    def clusters(self, **filters: Unpack[Filters]) -> list[bodies.ImageCluster]:
        """The images that pass, grouped by what they show: largest cluster first, and most typical image first."""
        found = self._when_done(bodies.Clusters, "api/clusters", {**filters, "limit": PAGE}).clusters
        for cluster in found:
            for offset in range(PAGE, cluster.size, PAGE):
                options = {**filters, "limit": PAGE, "offset": offset}
                cluster.images += self._ask(
                    bodies.ImageCluster, "GET", f"api/clusters/{cluster.id}", options
                ).images
        return found

    def update_cluster(
        self, cluster_id: int, change: Mapping[str, Any], **filters: Unpack[Filters]
    ) -> bodies.Updates:
        """`{"label": "cat"}` or `{"add_tags": ["pets"]}` for a whole cluster, with the filters that found it."""
        answer = self._connection.request("PATCH", f"api/clusters/{cluster_id}", filters, json=dict(change))
        return bodies.Updates.model_validate_json(answer)

    def layout(self, **filters: Unpack[Filters]) -> bodies.Layout:
        """A point in the plane for each of up to 20,000 images, near its look-alikes."""
        return self._when_done(bodies.Layout, "api/layout", filters)

    def _when_done(self, kind: type[Pending], path: str, options: Mapping[str, Any]) -> Pending:
        """Ask until the server's work in the background is over."""
        while (answer := self._ask(kind, "GET", path, options)).work:
            time.sleep(POLL_EVERY_S)
        return answer

    def review(self, topic: Topic, rejected: bool = False) -> bodies.Review:
        """All the findings of a topic, for the collection as it is now. It waits until the server has looked."""
        path, options = f"api/review/{topic}", {"limit": PAGE, "rejected": rejected}
        whole = self._ask(bodies.Review, "GET", path, {**options, "afresh": True})
        while whole.work:
            time.sleep(POLL_EVERY_S)
            whole = self._ask(bodies.Review, "GET", path, options)
        if whole.fault:
            raise LookalikeError(whole.fault)
        for offset in range(PAGE, whole.rejected if rejected else whole.total, PAGE):
            whole.findings += self._ask(bodies.Review, "GET", path, {**options, "offset": offset}).findings
        return whole

    def audit(self) -> dict[Topic, bodies.Review]:
        """The reviews of "mislabelled" and "outliers". Their `notes` name the labels that are often confused."""
        return {"mislabelled": self.review("mislabelled"), "outliers": self.review("outliers")}

    def reject(self, topic: Topic, finding: bodies.Finding, undo: bool = False) -> None:
        """The finding is listed no more. To accept one, correct its image."""
        path = f"api/review/{topic}/rejected/{finding.image.id}"
        self._connection.request("DELETE" if undo else "PUT", path, {"claim": finding.claim})

    def download(
        self, file: str | PathLike[str], ids: Iterable[int] | None = None, **filters: Unpack[Filters]
    ) -> list[str]:
        """Save the originals in a new ZIP file. Returns a line for each image that was out of reach."""
        method, body = ("GET", None) if ids is None else ("POST", {"ids": list(ids)})
        with Path(file).open("xb") as target:
            try:
                self._connection.receive(target, method, "api/download", filters, json=body)
            except BaseException:
                target.close()
                Path(file).unlink()
                raise
        with zipfile.ZipFile(file) as archive:
            lacks_some = bodies.NOT_INCLUDED in archive.namelist()
            return archive.read(bodies.NOT_INCLUDED).decode().splitlines() if lacks_some else []

    def share(
        self,
        ids: Iterable[int] | None = None,
        name: str = "",
        originals: bool = False,
        expires_at: datetime | None = None,
        **filters: Unpack[Filters],
    ) -> bodies.NewShare:
        """A read-only link to some images, with its whole `url`. Its `token` serves another Client too."""
        options = {**filters, "name": name, "originals": originals}
        options["expires_at"] = expires_at and expires_at.astimezone()
        body = None if ids is None else {"ids": list(ids)}
        made = bodies.NewShare.model_validate_json(
            self._connection.request("POST", "api/shares", options, json=body)
        )
        made.url = str(self._connection.http.base_url.join(made.url))
        return made

    def shares(self) -> list[bodies.Share]:
        return self._ask(bodies.Shares, "GET", "api/shares").shares

    def revoke(self, share_id: int) -> None:
        self._connection.request("DELETE", f"api/shares/{share_id}")

    def _ask(
        self,
        kind: type[Body],
        method: str,
        path: str,
        options: Mapping[str, Any] | None = None,
        **pictures: Picture,
    ) -> Body:
        with ExitStack() as stack:
            return kind.model_validate_json(
                self._connection.request(method, path, options, files=_opened(pictures, stack))
            )

    def _results(
        self, method: str, path: str, k: int, options: Mapping[str, Any], pictures: Mapping[str, Picture]
    ) -> Gallery[bodies.Result]:
        results: list[bodies.Result] = []
        with ExitStack() as stack:
            files = _opened(pictures, stack)
            for offset in range(0, k, PAGE):
                page = {**options, "k": min(PAGE, k - offset), "offset": offset}
                results += bodies.Search.model_validate_json(
                    self._connection.request(method, path, page, files=files)
                ).results
                if len(results) < offset + PAGE:
                    break
        return Gallery(results, self.thumbnail)

    def _each(
        self,
        kind: type[Body],
        route: str,
        pictures: Iterable[Picture],
        options: Mapping[str, Any] | None = None,
        descriptions: Iterable[Description] | None = None,
    ) -> Iterator[Body | LookalikeError]:
        if isinstance(pictures, str | bytes):
            raise TypeError("Give a list of pictures, not one.")
        items = (
            zip(pictures, repeat(None)) if descriptions is None else zip(pictures, descriptions, strict=True)
        )
        for line in send_each(self._connection, route, items, options):
            yield line if isinstance(line, LookalikeError) else kind.model_validate(line)


def _opened(pictures: Mapping[str, Picture], stack: ExitStack) -> dict[str, tuple[str, BinaryIO]] | None:
    uploads = {field: as_upload(picture) for field, picture in pictures.items()}
    return {field: (name, stack.enter_context(file)) for field, (name, file) in uploads.items()} or None


def _merge_patch(patch: Description) -> dict[str, Any]:
    return {
        "content": json.dumps(patch, default=str),
        "headers": {"Content-Type": "application/merge-patch+json"},
    }


def _address(key: Key) -> str:
    # Dots are escaped too, or ".." would be read as part of the path.
    return (
        f"api/external/{quote(key, safe='').replace('.', '%2E')}"
        if isinstance(key, str)
        else f"api/images/{key}"
    )
