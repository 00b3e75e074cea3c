"""Past one machine: encoding files, and searching segments, on the workers of a Dask cluster."""

from importlib.util import find_spec

from indexer.errors import CollectionError

if find_spec("distributed") is None:
    raise CollectionError("--scheduler needs Dask. Install Lookalike with its `dask` extra.")
