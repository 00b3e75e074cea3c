"""The bodies that HTTP returns and the command line prints. The client ships this file, so it needs only pydantic."""

from collections.abc import Container
from contextvars import ContextVar
from datetime import datetime
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import BaseModel, Field, PlainSerializer

Mode = Literal["auto", "instance", "similar", "category"]
Point = tuple[float, float]

# The file in a download that says, a line for each, which images it lacks.
NOT_INCLUDED = "NOT-INCLUDED.txt"

# Where a proxy has put the server that is answering. An Address gains it as it is written out.
root_path = ContextVar("root_path", default="")
Address = Annotated[str, PlainSerializer(lambda path: root_path.get() + path, return_type=str)]


class Shown(Protocol):
    def as_body(self) -> dict[str, Any]:
        """At least the fields of an Image."""


class Location(BaseModel):
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)


class Image(BaseModel):
    id: int
    external_id: str | None = Field(description="Your own key for it.")
    folder: str | None = Field(description="The indexed folder; null for an upload.")
    path: str | None = Field(
        description="Relative to `folder`, or an upload's name. Null where it is private."
    )
    kind: Literal["image", "video"]
    frame: int = Field(description="Which page of a TIFF or sampled frame of a video, from zero.")
    time_s: float | None = Field(description="The moment, in a video.")
    width: int
    height: int
    bytes: int
    label: str | None
    metadata: dict[str, str]
    location: Location | None
    place: str | None = Field(description="The town nearest to `location`.")
    taken_at: str | None = Field(description="ISO 8601, by the camera's own clock, with its offset if known.")
    tags: list[str]
    thumbnail_url: Address

    @classmethod
    def of(cls, record: Shown, **more: object) -> Self:
        return cls.model_validate(record.as_body() | more)

    def conceal(self, public_keys: Container[str]) -> None:
        """Drop what a caller who may only search is not to learn."""
        self.folder, self.path, self.location, self.place, self.taken_at, self.tags = (
            None,
            None,
            None,
            None,
            None,
            [],
        )
        self.metadata = {key: value for key, value in self.metadata.items() if key in public_keys}


class Result(Image):
    score: float = Field(
        description="From 0 to 1. Unrelated pictures mostly score under 0.2, and the very same thing mostly over "
        "0.8. Scores fall from each result to the next."
    )
    verified: bool = Field(
        description="Geometry confirmed that the two show the same thing, and not just one logo, watermark or frame."
    )
    outline: list[Point] | None = Field(description="That region's four corners, in this picture's pixels.")
    region: str | None = Field(
        None, description="`x,y,w,h` in this picture's pixels, where only a part of it matches."
    )
    query_region: str | None = Field(None, description="The same, where only a part of the query does.")
    query_frame: int | None = Field(
        None, description="Which of an upload's pages or sampled frames matched, if it has several."
    )
    copies: list[int] = Field([], description="With `fold_copies`, the ids of the identical files left out.")


class TextLine(BaseModel):
    text: str
    outline: list[Point] = Field(
        description="Four corners in the picture's pixels, from the text's top left."
    )
    matches: bool = Field(description="Whether it holds a word of `q` or `text`.")


class Words(BaseModel):
    lines: list[TextLine] = Field(description="Empty if the picture has no text, or has not been read yet.")
    matching_frames: list[int] = Field(description="The file's pages that hold a word of `q` or `text`.")


class Coverage(BaseModel):
    done: int = Field(description="The pictures that were searched. A video has several.")
    total: int


class Search(BaseModel):
    results: list[Result]
    coverage: Coverage | None = Field(
        None, description="With `text`: how far the text model's pass has come."
    )
    took_ms: float


class FoundObject(BaseModel):
    region: str = Field(description="`x,y,w,h` in the query's pixels, as a search's `region` takes it.")
    results: list[Result]


class Objects(BaseModel):
    objects: list[FoundObject] = Field(description="Surest first.")


class Prediction(BaseModel):
    label: str
    probability: float


class Classification(BaseModel):
    predictions: list[Prediction] = Field(
        description="What the probabilities leave of 1 is: none of the labels."
    )
    source: Literal["collection", "candidates", "everyday"] = Field(
        "collection", description="Whose labels these are. `everyday` is the built-in list."
    )


class Estimate(Location):
    radius_km: float
    confidence: float = Field(description="The probability that the truth lies within `radius_km`.")
    place: str | None = Field(
        description="The town, or `near` it; null where the radius is too wide for either."
    )
    source: Literal["collection", "world"] = Field(
        "collection",
        description="`world`: the text model's guess, whose `place` may be only a country.",
    )


class Scene(Image):
    activation: float = Field(description="How strongly the query's frames chose this picture, from 0 to 1.")


class Geocode(BaseModel):
    estimate: Estimate | None = Field(description="From the pixels alone; null where they support no place.")
    reason: str | None = Field(
        description="Why there is no `estimate`, in plain words; null if there is one."
    )
    alternatives: list[Estimate] = Field(
        description="With the estimate's, their confidences sum to at most 1, and no circles overlap."
    )
    provisional: bool = Field(
        description="The collection's calibration is pending, so radii and confidences may yet change."
    )
    evidence: list[Result] = Field(description="The geotagged pictures that voted for the estimate.")
    scenes: list[Scene] = Field(
        description="For a video, the pictures that it activated in the bag of scenes."
    )
    embedded_location: Location | None = Field(description="The query's own GPS tag.")
    embedded_place: str | None = Field(None, description="The town nearest to that.")


class Analysis(BaseModel):
    search: Search
    classify: Classification | None
    geocode: Geocode | None


class Comparison(BaseModel):
    score: float
    verified: bool
    matches: list[tuple[Point, Point]] = Field(description="Points of `a`, each with its match in `b`.")
    outline: list[Point] | None = Field(description="The shared region's corners in `b`.")
    outline_in_a: list[Point] | None
    size_a: tuple[int, int] = Field(description="Width and height of the upright original.")
    size_b: tuple[int, int]


class ImagePage(BaseModel):
    images: list[Image]
    total: int = Field(description="All that pass the filters.")
    next_after: int | None = Field(description="The `after` of the next page; null on the last.")


class DeletedImage(BaseModel):
    id: int
    external_id: str | None
    folder: str | None
    path: str
    label: str | None
    thumbnail_url: Address | None
    deleted_at: datetime | None
    expires_at: datetime | None = Field(
        description="When an upload will be erased. A folder's file never is."
    )


class Trash(BaseModel):
    images: list[DeletedImage] = Field(description="The last to be deleted first.")
    total: int


class Duplicate(Image):
    relation: Literal[
        "original",
        "identical",
        "remuxed",
        "re-encoded",
        "resized",
        "stretched",
        "turned",
        "mirrored",
        "framed",
        "cropped",
        "uncropped",
        "edited",
    ] = Field(description="To the first of its group.")
    spare: bool = Field(description="Whether `lookalike duplicates --move-to` would move it.")
    kept_too: bool = Field(description="Whether someone chose to keep it beside the first.")


class DuplicateGroup(BaseModel):
    kind: Literal["identical", "copies"] = Field(description="`identical` if all have the same bytes.")
    images: list[Duplicate] = Field(description="The one to keep first.")
    reason: str = Field(description="Why the first is kept, and any other that is not spare.")
    chosen: bool = Field(description="Whether someone chose the first.")


class Duplicates(BaseModel):
    groups: list[DuplicateGroup]
    total: int = Field(description="All the groups found so far.")
    checked: int = Field(description="The frames that have been checked for copies.")
    frames: int
    complete: bool = Field(description="If false, ask again: each call checks more.")
    command: str | None = Field(
        None, description="The command that clears this collection, for those who may write."
    )


class Embedding(BaseModel):
    embedding: list[float] = Field(
        description="The unit vector that `similar` compares; a video's frames' mean."
    )


class Refusal(BaseModel):
    """A line of a batch, for a file that got no answer."""

    query: str
    error: str
    status: int = Field(description="What the file would have got alone.")


class Updates(BaseModel):
    updated: int
    ids: list[int]


class Changed(BaseModel):
    images: list[Image]
    not_found: list[int]
    undo: list[dict[str, Any]] = Field(description="The `changes` that take these back.")


class Deletions(BaseModel):
    deleted: int
    not_found: list[int | str]


class LabelCount(BaseModel):
    label: str
    images: int


class Labels(BaseModel):
    labels: list[LabelCount]


class TagCount(BaseModel):
    tag: str
    images: int


class Tags(BaseModel):
    tags: list[TagCount]


class PlaceCount(BaseModel):
    place: str
    images: int


class Places(BaseModel):
    places: list[PlaceCount]


class FolderCount(BaseModel):
    folder: str = Field(description="Relative to an indexed folder, as the filter `folder` takes it.")
    images: int


class Folders(BaseModel):
    folders: list[FolderCount]


class MonthCount(BaseModel):
    month: str = Field(description="YYYY-MM")
    images: int


class Timeline(BaseModel):
    months: list[MonthCount] = Field(description="Those that have images, oldest first.")
    undated: int


class Cluster(Location):
    count: int
    bbox: tuple[float, float, float, float] = Field(description="Their own west, south, east and north.")
    image: Image = Field(description="One of them.")


class Map(BaseModel):
    clusters: list[Cluster]


class Town(Location):
    name: str


class Towns(BaseModel):
    towns: list[Town]


class Sample(BaseModel):
    name: str
    url: Address


class PageSetup(BaseModel):
    access: Literal["none", "search", "read", "write"] = Field(description="What this caller may do.")
    credential: Literal["token", "cookie"] | None = Field(description="What the server knew this caller by.")
    trash: bool = Field(description="Whether they may see the trash, which `--public` never opens.")
    tile_url: str | None = Field(description="Street tiles for the map, if the operator has named any.")
    tile_credit: str = Field(description="Whom the map must credit for them, as plain text.")
    samples: list[Sample] = Field(description="Queries to try, in the demo.")
    sentences: list[str] = Field([], description="Sentences to try there.")


class Health(BaseModel):
    status: Literal["ok"]


class Work(BaseModel):
    stage: str
    done: int
    total: int = Field(description="Zero where the stage cannot be counted.")


class Images(BaseModel):
    images: list[Image]


class ImageCluster(BaseModel):
    id: int = Field(description="That of its most typical image.")
    name: str | None = Field(description="From the list of everyday things, where one fits. It needs SigLIP.")
    size: int
    images: list[Image] = Field(description="Most typical first.")


class Clusters(BaseModel):
    clusters: list[ImageCluster] = Field(description="Largest first.")
    left_out: int = Field(description="The images that pass the filters and are in no cluster.")
    work: Work | None = Field(description="Until this is null, ask again: newer clusters are on their way.")


class LayoutPoint(BaseModel):
    id: int
    x: float = Field(description="From 0 to 1, as `y` is. Only nearness has a meaning.")
    y: float
    cluster: int | None = Field(description="Its cluster's `id`.")
    label: str | None


class Layout(BaseModel):
    points: list[LayoutPoint]
    total: int = Field(description="The images that pass the filters. Of many, only a sample has points.")
    work: Work | None = Field(description="As for the clusters.")


class Trouble(BaseModel):
    path: str
    reason: str


class PassStatus(BaseModel):
    """Work that is done for each picture after it can be searched."""

    name: str
    title: str
    option: str | None = Field(description="`PUT /api/OPTION` turns it on, and `DELETE` off.")
    on: bool
    done: int = Field(description="The pictures that it has reached. A video has several.")
    postponed: int = Field(description="Those that wait for files that cannot be read just now.")
    total: int
    download_bytes: int = Field(description="What is still to be downloaded.")
    seconds_left: int = Field(description="A rough estimate for this machine, without the download.")
    fault: str | None = Field(description="Why it stopped. It is tried again by itself.")


class Status(BaseModel):
    ready: bool = Field(description="The served folder has been indexed since the server started.")
    revision: str = Field(description="It changes whenever the images or the answers about them may have.")
    work: Work | None = Field(description="What an indexer is doing just now.")
    passes: list[PassStatus]
    text: PassStatus = Field(description="The entry of `passes` for search by description.")
    fault: str | None = Field(description="Why the last run of the indexer stopped, such as a bad manifest.")
    held_removals: dict[str, int] = Field(
        description="By folder, the images that wait for `--allow-removal` or `POST /api/removals`."
    )
    manifest_faults: list[Trouble] = Field(
        description="The first rows that match no file, or have a bad cell."
    )
    failed: list[Trouble] = Field(
        description="The first files that could not be read. `/api/info` counts them all."
    )


class Suggestion(BaseModel):
    claim: str = Field(description="What to name in rejecting it.")
    confidence: float = Field(description="For an outlier, its score.")
    label: str | None = Field(None, description="The label that it should have.")
    estimate: Estimate | None = Field(None, description="The place that it should have.")
    evidence: str | None = Field(None, description="Why that place, in plain words.")
    witness_id: int | None = Field(None, description="The geotagged image that speaks for it most.")


class Finding(Suggestion):
    image: Image


class Review(BaseModel):
    findings: list[Finding] = Field(description="Likeliest first.")
    total: int = Field(description="Those that wait for a decision.")
    rejected: int
    notes: list[str] = Field(description="What could not be judged, and why.")
    work: Work | None = Field(description="Until this is null, ask again: more may be found.")
    fault: str | None = Field(description="Why the run stopped early.")
    outdated: bool = Field(description="The collection has changed since the run began.")


class Share(BaseModel):
    id: int
    name: str
    filters: dict[str, Any] = Field(description="Those that it was made with.")
    is_selection: bool = Field(description="It was made with `ids`, and so never gains an image.")
    images: int = Field(description="How many it opens now.")
    originals: bool
    created_at: datetime
    expires_at: datetime | None


class NewShare(Share):
    token: str = Field(description="It is shown only this once.")
    url: Address = Field(description="The gallery's link, on this server.")


class Shares(BaseModel):
    shares: list[Share]


class HeldShare(BaseModel):
    name: str
    originals: bool
    expires_at: datetime | None
    text: bool = Field(description="Search by description is on.")


class Problem(BaseModel):
    detail: str = Field(description="The cause, in plain words.")


class Info(BaseModel):
    version: str
    format_version: int
    features: str = Field(description="The preset that the collection was made with.")
    images: int
    labels: int
    located: int
    failed: int = Field(description="Files that could not be read.")
    folders: list[str]
    text: bool = Field(description="Search by description is on.")
    indexing: bool = Field(description="An indexer is at work on the collection.")
