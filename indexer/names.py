"""Files' names, which need not be valid text."""

import os


def readable(name: str | os.PathLike[str]) -> str:
    """A file's name as valid text: bytes that are not UTF-8 are shown as escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")
