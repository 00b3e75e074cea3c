"""Keeping the latest overviews among the collection's derived pieces, each under its filters."""

import hashlib
from contextlib import suppress
from zipfile import BadZipFile

from indexer.catalogue.collection import Collection
from indexer.catalogue.derived import Builder, Derivation, Loader, Piece, published, publishing
from indexer.errors import Unavailable
from indexer.explore.overview import NO_OVERVIEW, Overview
from indexer.filters.filters import Filters

# The filters whose overviews are kept, at 24 bytes a picture each.
MOST_KEPT = 8


class KeptOverviews(Derivation[None]):
    """They are made on request, so a rebuild only drops them. The piece notes each key's place in its `names`."""

    kind = "overviews"
    depends_on = ()

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        return Piece()

    def load(self, loader: Loader, piece: Piece, before: None) -> None:
        """A search needs none of them."""


OVERVIEWS = KeptOverviews()


def kept_overview(collection: Collection, filters: Filters) -> Overview:
    """The last that was made for these filters. It is blank if there is none, or it is damaged."""
    with suppress(KeyError, OSError, ValueError, EOFError, BadZipFile):
        return Overview.load(collection.derived / _directories(collection)[_key(filters)])
    return NO_OVERVIEW


def keep_overview(collection: Collection, filters: Filters, overview: Overview) -> None:
    """Unless the collection is read-only, or its disk is full. The oldest makes way."""
    if collection.catalogue.is_read_only:
        return
    with suppress(Unavailable), publishing(collection):
        if not collection.catalogue.is_superseded:
            builder, own = Builder(collection), _key(filters)
            others = [it for it in _directories(collection).items() if it[0] != own]
            kept = dict([(own, builder.write(overview)), *others][:MOST_KEPT])
            builder.publish(OVERVIEWS.kind, Piece([*kept.values()], {key: at for at, key in enumerate(kept)}))


def _directories(collection: Collection) -> dict[str, str]:
    """By key, newest first."""
    piece = published(collection.catalogue).get(OVERVIEWS.kind, Piece())
    return {key: piece.names[at] for key, at in piece.notes.items()}


def _key(filters: Filters) -> str:
    return hashlib.sha256(ascii(filters).encode()).hexdigest()[:16]
