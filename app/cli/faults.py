"""The faults that users meet, each as one line. Any other is a bug, and keeps its traceback."""

import errno
import sqlite3

from indexer.errors import CollectionError


def explain(error: Exception) -> str | None:
    from app.parsing import BadOption
    from indexer.manifest import ManifestError
    from indexer.media import MediaError

    match error:
        case CollectionError() | MediaError() | ManifestError() | BadOption():
            return str(error)
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return "The disk is full. What was stored before is safe: make room and run this again."
        case OSError(filename=str() as file):
            return f"{file}: {error.strerror}."
        case OSError():
            return f"{error.strerror or error}."
        case sqlite3.OperationalError():
            return f"The catalogue cannot be used: {error}."
        case sqlite3.DatabaseError(sqlite_errorcode=sqlite3.SQLITE_CORRUPT):
            return f"The catalogue is damaged: {error}. `lookalike check` says more."
        case UnicodeEncodeError():
            return f"{error.object!r} is not valid text."
        case MemoryError():
            return "There is not enough memory."
    return None
