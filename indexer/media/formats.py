"""Which formats are read, and how a file's first bytes tell them apart."""

import re

# A transport stream shows itself only by its third packet.
HEAD_BYTES = 400

JPEG_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"})
HEIF_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos"}
    | {".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw"}
)
VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".3gp", ".mov", ".webm", ".mkv", ".avi", ".mts", ".m2ts", ".m2t"})
SUFFIXES = (
    frozenset({".png", ".apng", ".webp", ".avif", ".gif", ".bmp", ".tif", ".tiff"})
    | {".jxl", ".jp2", ".j2k", ".jpf", ".jpx", ".psd", ".psb"}
    | JPEG_SUFFIXES
    | HEIF_SUFFIXES
    | RAW_SUFFIXES
    | VIDEO_SUFFIXES
)

# FFmpeg's names for the families of container: MP4 with MOV, MKV with WebM, AVI, and MTS with M2TS.
VIDEO_FORMATS = ("mov", "matroska", "avi", "mpegts")

_MEDIA_TYPES = {
    "mov": "video/mp4",
    "matroska": "video/webm",
    "avi": "video/x-msvideo",
    "mpegts": "video/mp2t",
    "JPEG2000": "image/jp2",
    "PSD": "image/vnd.adobe.photoshop",
    "PDF": "application/pdf",
    "RAW": "application/octet-stream",
}

# The first match wins. Images go by Pillow's names. Many RAW files are "TIFF" until their tags are read.
_SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "JPEG": rb"\xff\xd8\xff",
        "PNG": rb"\x89PNG\r\n\x1a\n",
        "WEBP": rb"RIFF....WEBP",
        "GIF": rb"GIF8[79]a",
        "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
        "JXL": rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n",
        "JPEG2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  \r\n\x87\n",
        "PSD": rb"8BPS\0[\x01\x02]",
        "PDF": rb"%PDF-",
        "RAW": rb"II\*\0....(CR\x02|IIII.waR)|IIR[OS]\x08\0|MMOR\0\0|IIU\0|FUJIFILMCCD-RAW|\0MRM|II....HEAPCCDR"
        rb"|....ftypcrx ",
        "TIFF": rb"II[*+]\0|MM\0[*+]",
        "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....){1,12}avi[fs])",
        "HEIF": rb"....ftyp(he[iv][cxms]|m[is]f1)",
        "mov": rb"....ftyp|\0...(moov|wide|free|skip|pnot)|....mdat",
        "matroska": rb"\x1a\x45\xdf\xa3",
        "avi": rb"RIFF....AVI ",
        "mpegts": rb"(G.{187}){2}G|(....G.{187}){2}....G",
    }.items()
}


def format_of(head: bytes) -> str | None:
    """The format of a file that begins with `head`, or None if it is not one that is read."""
    return next((name for name, signature in _SIGNATURES.items() if signature.match(head)), None)


def media_type_of(head: bytes) -> str:
    format_ = format_of(head) or "RAW"
    return _MEDIA_TYPES.get(format_, f"image/{format_.lower()}")


def is_image(head: bytes) -> bool:
    """Whether a file that begins so is a still picture. A PDF is not, as it is indexed only on request."""
    return format_of(head) not in (None, "PDF", *VIDEO_FORMATS)


def suffix_of(name: str) -> str:
    """In lower case and with its dot. Unlike pathlib's, it is quick enough for every file of a scan."""
    _, dot, ending = name.rpartition(".")
    return dot + ending.lower() if dot else ""
