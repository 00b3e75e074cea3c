"""What can go wrong with a collection. Each message names the cause and, where there is one, the cure."""


class CollectionError(Exception):
    """The collection cannot do what was asked."""


class NotFound(CollectionError):
    """No such image."""


class Conflict(CollectionError):
    """The request is sound, but the collection as it stands cannot answer or accept it."""


class Unavailable(CollectionError):
    """The disk is full or the catalogue stayed locked. Nothing was changed, and a retry may work."""


class Outdated(Unavailable):
    """The model, or a segment that a Dask worker was to load, was replaced during the request."""
