"""The globs of --exclude.

pathspec was tried in their place. By its rules, which are git's, `*.PNG` misses b.png, `./drafts` matches nothing,
`a/drafts` matches only at the top, and `old [2019]`, `#old` and `!old` miss the folders of those names.
"""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable


def compile_globs(globs: Iterable[str]) -> re.Pattern[str] | None:
    """A glob matches a relative path or any tail of it; after / or ./ it matches from the root only."""
    patterns = []
    for typed in globs:
        glob = unicodedata.normalize("NFC", typed).replace("\\", "/").rstrip("/")
        anchor = "" if glob.startswith(("/", "./")) else "(?s:.*/)?"
        glob = re.sub(r"^(\./|/|\*\*/)+", "", glob)
        # "Photos [old]" is more likely a name than a pattern, and ** may stand for no folder at all.
        forms = [
            fnmatch.translate(glob),
            fnmatch.translate(glob.replace("/**/", "/")),
            re.escape(glob) + r"\Z",
        ]
        patterns += [anchor + form for form in forms]
    return re.compile("|".join(patterns), re.IGNORECASE) if patterns else None
