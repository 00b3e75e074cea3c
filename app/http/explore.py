"""Routes that show what the pictures are of: their clusters, and their layout in a plane."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from app.explore.answers import Exploration
from app.http.access import Access
from app.http.batch_edits import Edit
from app.http.errors import bad_option
from app.http.guard import Call, GuardedRoute, needs
from app.http.parameters import LARGEST_ID, MOST_RESULTS, Filtering, FilterParameters, ImageId
from app.schemas import Clusters, ImageCluster, Layout, Updates

router = APIRouter(route_class=GuardedRoute, tags=["Exploring"])


class ClustersParameters(FilterParameters):
    limit: int = Field(100, ge=0, le=MOST_RESULTS, description="How many images of each cluster.")


class ClusterParameters(FilterParameters):
    limit: int = Field(100, ge=1, le=MOST_RESULTS)
    offset: int = Field(0, ge=0, le=LARGEST_ID)


@router.get("/api/clusters", **needs(Access.READ))
def clusters(call: Call, parameters: Annotated[ClustersParameters, Query()]) -> Clusters:
    """The images that pass the filters, grouped by what they show. Ask again until `work` is null."""
    return _explore(call, parameters).clusters(parameters.limit)


@router.get("/api/clusters/{image_id}", **needs(Access.READ, 404))
def cluster(call: Call, image_id: ImageId, parameters: Annotated[ClusterParameters, Query()]) -> ImageCluster:
    """The cluster that holds an image, of those last found with these filters, and a page of its images."""
    return _latest(call, parameters).cluster_of(image_id, parameters.limit, parameters.offset)


@router.patch("/api/clusters/{image_id}", **needs(Access.WRITE, 404, 408, 409, queued=True))
async def correct_cluster(call: Call, image_id: ImageId, parameters: Filtering, edit: Edit) -> Updates:
    """Label or tag every image of the cluster with this `id`. Give the filters that it was found with."""
    if not edit.touched:
        raise bad_option("Give something to change, such as `label` or `add_tags`.")
    return await call.workload.edit(lambda: _latest(call, parameters).amend(image_id, edit.amendment))


@router.get("/api/layout", **needs(Access.READ))
def layout(call: Call, parameters: Filtering) -> Layout:
    """A point for each of up to 20,000 images, near its look-alikes. Ask again until `work` is null."""
    return _explore(call, parameters).layout()


def _explore(call: Call, parameters: FilterParameters) -> Exploration:
    return call.service.explorer.explore(call.collection, call.masks, parameters.filters(call.caller))


def _latest(call: Call, parameters: FilterParameters) -> Exploration:
    return call.service.explorer.latest(call.collection, call.masks, parameters.filters(call.caller))
