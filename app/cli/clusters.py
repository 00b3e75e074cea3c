"""`lookalike clusters`: what a collection holds, and giving a whole cluster a label or a tag."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.filters import with_filters
from app.cli.options import CollectionOption, JsonOption, open_collection
from app.cli.progress import showing_progress
from app.cli.terminal import counted, file_of, note, say, say_json, say_table
from app.cli.update import validated
from indexer.catalogue.collection import Collection
from indexer.filters.filters import EVERYTHING, Filters

if TYPE_CHECKING:
    from app.explore.answers import Exploration
    from app.schemas import Clusters, ImageCluster


@with_filters
def clusters(
    filters: Filters = EVERYTHING,
    cluster: Annotated[
        int | None,
        typer.Option(
            metavar="ID", help="List or change this cluster, of those last shown for these filters."
        ),
    ] = None,
    set_label: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Give all of --cluster's images this label.")
    ] = None,
    add_tag: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Give them this tag. Repeat it for several.")
    ] = None,
    collection: CollectionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Group the images by what they show, and label or tag a whole group."""
    changes = {name: it for name, it in {"label": set_label, "add_tags": add_tag}.items() if it is not None}
    if changes and cluster is None:
        raise typer.BadParameter("--set-label and --add-tag need --cluster.")
    found = _explore(open_collection(collection), filters, may_regroup=cluster is None)
    if cluster is None:
        say_json(found.clusters().model_dump_json()) if as_json else _say_clusters(found.clusters(1))
    elif not changes:
        one = found.cluster_of(cluster)
        say_json(one.model_dump_json()) if as_json else _say_images(one)
    else:
        from app.http.batch_edits import Edit

        done = found.amend(cluster, validated(Edit, json.dumps(changes)).amendment)
        say_json(done.model_dump_json()) if as_json else say(f"Updated {counted(done.updated, 'image')}.")


def _explore(collection: Collection, filters: Filters, may_regroup: bool) -> "Exploration":
    from app.explore.answers import Exploration
    from indexer.explore.keeping import keep_overview, kept_overview
    from indexer.explore.making import make_overview
    from indexer.explore.overview import NO_OVERVIEW
    from indexer.explore.scope import Scope
    from indexer.filters.pairs import PAIRS
    from indexer.indexes.reader import Reader

    scope = Scope.of(collection.catalogue, Reader(collection, [PAIRS]).snapshot().masks, filters)
    overview = kept_overview(collection, filters)
    if overview.is_outdated(scope) and (may_regroup or overview is NO_OVERVIEW):
        with showing_progress() as progress:
            overview = make_overview(collection.catalogue, scope.ready, scope.with_siglip, progress)
        keep_overview(collection, filters, overview)
    return Exploration(collection, scope, overview)


def _say_clusters(found: "Clusters") -> None:
    say_table(
        ("Cluster", "Images", "Name", "Most typical"),
        ((it.id, f"{it.size:,}", it.name, it.images and file_of(it.images[0])) for it in found.clusters),
    )
    note(f"{counted(len(found.clusters), 'cluster')}, and {counted(found.left_out, 'image')} in none.")


def _say_images(cluster: "ImageCluster") -> None:
    say_table(
        ("Id", "Label", "Tags", "File"),
        ((it.id, it.label, ", ".join(it.tags), file_of(it)) for it in cluster.images),
    )
