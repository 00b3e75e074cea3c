"""Which formats are read, and how a file's first bytes tell them apart."""

import re

HEAD_BYTES = 64

JPEG_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"})
HEIF_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos"}
    | {".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw"}
)
VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".3gp", ".mov", ".webm", ".mkv"})
SUFFIXES = (
    frozenset({".png", ".apng", ".webp", ".avif", ".gif", ".bmp", ".tif", ".tiff"})
    | JPEG_SUFFIXES
    | HEIF_SUFFIXES
    | RAW_SUFFIXES
    | VIDEO_SUFFIXES
)

# FFmpeg's names for the two families of container: MP4 with MOV, and MKV with WebM.
VIDEO_FORMATS = ("mov", "matroska")

# The first match wins. Images go by Pillow's names. Many RAW files are "TIFF" until their tags are read.
_SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "JPEG": rb"\xff\xd8\xff",
        "PNG": rb"\x89PNG\r\n\x1a\n",
        "WEBP": rb"RIFF....WEBP",
        "GIF": rb"GIF8[79]a",
        "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
        "RAW": rb"II\*\0....(CR\x02|IIII)|IIR[OS]\x08\0|MMOR\0\0|IIU\0|FUJIFILMCCD-RAW|\0MRM|II....HEAPCCDR"
        rb"|....ftypcrx ",
        "TIFF": rb"II[*+]\0|MM\0[*+]",
        "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....)+avi[fs])",
        "HEIF": rb"....ftyp(he[iv][cxms]|m[is]f1)",
        "mov": rb"....ftyp|\0...(moov|wide|free|skip|pnot)|....mdat",
        "matroska": rb"\x1a\x45\xdf\xa3",
    }.items()
}


def format_of(head: bytes) -> str | None:
    """The format of a file that begins with `head`, or None if it is not one that is read."""
    return next((name for name, signature in _SIGNATURES.items() if signature.match(head)), None)


def is_image(head: bytes) -> bool:
    return format_of(head) not in (None, *VIDEO_FORMATS)


def suffix_of(name: str) -> str:
    """In lower case and with its dot. Unlike pathlib's, it is quick enough for every file of a scan."""
    _, dot, ending = name.rpartition(".")
    return dot + ending.lower() if dot else ""
