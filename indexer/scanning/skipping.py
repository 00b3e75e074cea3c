"""What a scan passes over, and the names under which the summary counts it."""

import fnmatch
import os
import re
import sys
import unicodedata
from collections.abc import Iterable

SYSTEM = "system and cache files"
EXCLUDED = "excluded"
SECOND_PATHS = "second paths to one file or folder"
PLACEHOLDERS = "cloud placeholders"
SPECIAL = "pipes, sockets and devices"

_SYSTEM_NAMES = re.compile(
    r"""\..*                                                                    # hidden: ._IMG.JPG, .Trash
    | @eaDir | @__thumb | @Recycle | @Recently-Snapshot | \#recycle | \#snapshot  # network drives
    | \$RECYCLE\.BIN | RECYCLER | System[ ]Volume[ ]Information | (?:eh)?thumbs\.db | desktop\.ini
    | __MACOSX | Network[ ]Trash[ ]Folder | lost\+found
    | .*\.lrdata | iPod[ ]Photo[ ]Cache                                         # photo apps' previews
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# A photo app's library is all previews and databases, but for one folder of originals.
_LIBRARY_ENDINGS = (".photoslibrary", ".photolibrary", ".aplibrary", ".cocatalog")
_ORIGINALS = ("originals", "masters")
ICLOUD_STUB = re.compile(r"\.(.+)\.icloud", re.DOTALL)
HAS_CLOUD_FLAGS = sys.platform in ("darwin", "win32")
_MACOS_DATALESS = 0x40000000
_WINDOWS_NOT_LOCAL = 0x1000 | 0x40000 | 0x400000  # offline, recall on open, recall on data access

# Files with these suffixes are counted without being opened.
OTHER_SUFFIXES = frozenset(
    f".{suffix}"
    for kind in (
        "aae cos dop lrcat lrv on1 pp3 thm",  # sidecars; a .thm is a video's thumbnail
        "crdownload download part partial tmp",  # still being written
        "ai cr eps exr ico indd svg tga xcf",
        "flv mpeg mpg vob wmv aac flac m3u m3u8 m4a mp3 ogg wav",
        "csv doc docx epub gpx htm html ini kml log md ods odt pdf ppt pptx rtf tsv txt xls xlsx xml",
        "7z bz2 db dll dmg exe gz iso lnk rar so sqlite tar xz zip",
        "c css h java js mat npy npz parquet py pyc sh toml ts yaml yml",
    )
    for suffix in kind.split()
)


def compile_globs(globs: Iterable[str]) -> re.Pattern[str] | None:
    """The globs of --exclude. One matches a relative path or any tail of it, or after / or ./ from the root only.

    pathspec does not serve: by git's rules `*.PNG` misses b.png, and `old [2019]` misses the folder of that name.
    """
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


def is_system(folder: str, name: str) -> bool:
    if is_photo_library(folder):
        return name.lower() not in _ORIGINALS
    is_cache = name.lower() == "cache" and folder.lower().endswith("captureone")
    return is_cache or bool(_SYSTEM_NAMES.fullmatch(name))


def is_photo_library(folder: str) -> bool:
    return folder.lower().endswith(_LIBRARY_ENDINGS)


def is_in_the_cloud(status: os.stat_result) -> bool:
    return bool(
        getattr(status, "st_flags", 0) & _MACOS_DATALESS
        or getattr(status, "st_file_attributes", 0) & _WINDOWS_NOT_LOCAL
    )


def kind_of(suffix: str) -> str:
    """The summary's name for files with a suffix. Dates and serial numbers that end a name share one."""
    return f"{suffix} files" if re.fullmatch(r"\.(?!\d+$)[a-z0-9]{1,10}", suffix) else "other files"
