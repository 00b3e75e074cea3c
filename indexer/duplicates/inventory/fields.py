"""Every field of EXIF, IPTC, XMP and JSON as inventory items, except those that any re-saving changes.

The common fields get one name in all standards, since an export often repeats its source's EXIF as XMP.
"""

import hashlib
import io
import json
import re
import struct
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, BinaryIO

from lxml import etree
from PIL import ExifTags, ImageCms

from indexer.duplicates.inventory import AUTHOR, CAMERA, CAPTION, COPYRIGHT, DATE, PLACE, RATING, TAGS, Item
from indexer.media.tiff_directories import Directory, directories, directory_at

_Tag = ExifTags.Base

# The software's name, the time of saving, dimensions, and how the pixels are stored.
_EXEMPT_TAGS = frozenset(
    getattr(_Tag, name)
    for name in """ProcessingSoftware Software HostComputer DateTime OffsetTime SubsecTime ImageWidth ImageLength
    ExifImageWidth ExifImageHeight Orientation XResolution YResolution ResolutionUnit NewSubfileType SubfileType
    BitsPerSample SampleFormat SamplesPerPixel ExtraSamples Compression PhotometricInterpretation FillOrder
    PlanarConfiguration Predictor ColorMap RowsPerStrip StripOffsets StripByteCounts TileWidth TileLength TileOffsets
    TileByteCounts JPEGTables PageNumber YCbCrCoefficients YCbCrSubSampling YCbCrPositioning ReferenceBlackWhite
    WhitePoint PrimaryChromaticities ColorSpace ExifVersion FlashPixVersion ComponentsConfiguration
    CompressedBitsPerPixel ExifInteroperabilityOffset""".split()  # noqa: SIM905
) | {0xEA1C, 0xEA1D}  # the padding that Windows adds
_EXEMPT_PROPERTIES = re.compile(
    r"\{http://(ns\.adobe\.com/(xap|exif|tiff|photoshop)|purl\.org/dc)/[^}]*\}"
    r"(CreatorTool|Software|ModifyDate|MetadataDate|format|Thumbnails|Image(Width|Length)|Pixel[XY]Dimension"
    r"|[XY]Resolution|ResolutionUnit|Color(Mode|Space)|ICCProfile|(LegacyIPTC|Native)Digest|(Exif|Flashpix)Version"
    r"|GPSVersionID|(Original)?DocumentID|InstanceID|DerivedFrom|History)"
)
# By record and dataset: the character set, versions, and the program's name.
_EXEMPT_DATASETS = {(1, 0), (1, 90), (2, 0), (2, 65), (2, 70)}
# Facebook and Instagram stamp each copy's instructions and reference, the first beginning with FBMD.
_MESSENGER_DATASETS = {(2, 40), (2, 103)}
# Photoshop's resolution, thumbnails, version and digest of the IPTC.
_EXEMPT_RESOURCES = {1005, 1033, 1036, 1057, 1061}
_IPTC_RESOURCE = 1028
_SOFTWARE_COMMENT = re.compile(
    rb"(CREATOR: gd-jpeg v[\d.]+ \(using IJG JPEG v\d+\), (default quality|quality = \d+)|Lavc[\d.]+|AppleMark"
    rb"|Created with (The )?GIMP|(Compressed|Optimized) by [\w .-]+|File written by Adobe Photoshop\S* [\d.]+)\s*"
)

_DC, _XMP = "{http://purl.org/dc/elements/1.1/}", "{http://ns.adobe.com/xap/1.0/}"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
# By EXIF tag, IPTC record and dataset, or XMP property.
_COMMON_NAMES: dict[object, str] = {
    key: name
    for name, keys in {
        CAMERA: (
            _Tag.Make,
            _Tag.Model,
            *(f"{{http://ns.adobe.com/tiff/1.0/}}{it}" for it in ("Make", "Model")),
        ),
        DATE: (
            *(_Tag.DateTimeOriginal, _Tag.DateTimeDigitized, (2, 55), (2, 60), (2, 62), (2, 63)),
            f"{_XMP}CreateDate",
            "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal",
            "{http://ns.adobe.com/photoshop/1.0/}DateCreated",
        ),
        TAGS: ((2, 25), f"{_DC}subject"),
        CAPTION: (_Tag.ImageDescription, (2, 120), f"{_DC}description"),
        AUTHOR: (_Tag.Artist, (2, 80), f"{_DC}creator"),
        COPYRIGHT: (_Tag.Copyright, (2, 116), f"{_DC}rights"),
        RATING: (_Tag.Rating, f"{_XMP}Rating"),
    }.items()
    for key in keys
}
# A day, a time of day, or both, however they are punctuated.
_MOMENT = re.compile(
    r"(?:(\d{4})\D?(\d\d)\D?(\d\d))?[T ]?(?:(\d\d):?(\d\d):?(\d\d)(?:\.\d+)?)?(Z|[+-][\d:]+)?"
)
# Colorants of sRGB in a D50 profile, as the ICC specification has them.
_SRGB_COLORANTS = (0.4361, 0.2225, 0.0139, 0.3851, 0.7169, 0.0971, 0.1431, 0.0606, 0.7141)


def opaque(name: str, data: bytes) -> Iterator[Item]:
    """Bytes that only the same bytes can replace. Padding is nothing."""
    if data.strip(b"\0\xff\r\n "):
        yield Item(name, hashlib.sha256(data).digest())


def comment(text: bytes) -> Iterator[Item]:
    if not _SOFTWARE_COMMENT.fullmatch(text.strip(b"\0")):
        yield from opaque("a comment", text)


def colour_profile(data: bytes) -> Iterator[Item]:
    """sRGB is what a file without a profile has too."""
    profile = ImageCms.ImageCmsProfile(io.BytesIO(data)).profile
    colorants = profile.red_colorant, profile.green_colorant, profile.blue_colorant
    own = [value for colorant in colorants for value in (colorant[0] if colorant else (0, 0, 0))]
    if any(abs(a - b) > 0.005 for a, b in zip(own, _SRGB_COLORANTS, strict=True)):
        yield Item("a colour profile", (profile.profile_description, *(round(it, 3) for it in own)))


def exif(data: bytes) -> Iterator[Item]:
    """Its second directory is the embedded thumbnail."""
    if header := re.search(rb"II\*\0|MM\0\*", data):
        file = io.BytesIO(data[header.start() :])
        yield from tiff_directory(file, next(directories(file)))
    else:
        yield from opaque("EXIF data", data)


def tiff_directory(file: BinaryIO, directory: Directory) -> Iterator[Item]:
    blocks: dict[int, Any] = {
        _Tag.XMLPacket: xmp,
        _Tag.IPTCNAA: iptc,
        _Tag.ImageResources: photoshop,
        _Tag.InterColorProfile: colour_profile,
    }
    for tag in set(directory) - _EXEMPT_TAGS:
        if tag in blocks:
            yield from blocks[tag](directory.raw(tag))
        elif tag == _Tag.ExifOffset:
            yield from _tags(directory_at(file, directory[tag]))
        elif tag == _Tag.GPSInfo:
            yield from _gps(directory_at(file, directory[tag]))
        else:
            yield from _tags({tag: directory[tag]})


def _tags(directory: Mapping[int, Any]) -> Iterator[Item]:
    for tag in set(directory) - _EXEMPT_TAGS:
        yield from _field(tag, f"the EXIF field {ExifTags.TAGS.get(tag, hex(tag))}", _plain(directory[tag]))


def _gps(directory: Mapping[int, Any]) -> Iterator[Item]:
    for tag in set(directory) - {ExifTags.GPS.GPSVersionID}:
        value = directory[tag]
        if tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude):
            # To ten metres, since programs split degrees into minutes and seconds differently.
            value = f"{sum(float(part) / 60**place for place, part in enumerate(value)):.4f}"
        yield Item(PLACE, (tag, _plain(value)))


def _plain(value: Any) -> object:
    """An EXIF value, whichever type it was written as."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, Real):
        return f"{float(value):.10g}"
    data = value.encode("latin-1") if isinstance(value, str) else bytes(value)  # as Pillow decoded it
    return data.strip(b"\0 ").decode(errors="surrogateescape")


def _field(key: object, name: str, value: object) -> Iterator[Item]:
    name = _COMMON_NAMES.get(key, name)
    if name == DATE and (moment := _MOMENT.fullmatch(str(value))):
        parts = moment.group(1, 2, 3), moment.group(4, 5, 6)
        yield from (Item(DATE, part) for part in parts if part[0])
    elif value != "":
        yield Item(name, value.casefold() if name == TAGS and isinstance(value, str) else value)


def photoshop(data: bytes) -> Iterator[Item]:
    """Each resource has a number, a name and a body, the last two padded to an even length."""
    while data.startswith(b"8BIM"):
        number, name_length = struct.unpack_from(">4xHB", data)
        start = 6 + (name_length + 2) // 2 * 2 + 4
        end = start + int.from_bytes(data[start - 4 : start])
        if number == _IPTC_RESOURCE:
            yield from iptc(data[start:end])
        elif number not in _EXEMPT_RESOURCES:
            yield from opaque(f"Photoshop's resource {number}", data[start:end])
        data = data[end + end % 2 :]
    yield from opaque("Photoshop's resources", data)


def iptc(data: bytes) -> Iterator[Item]:
    exempt = _EXEMPT_DATASETS | (_MESSENGER_DATASETS if b"FBMD" in data else set())
    while data.startswith(b"\x1c"):
        record, dataset, length = struct.unpack_from(">xBBH", data)
        if (record, dataset) not in exempt:
            yield from _field(
                (record, dataset), f"the IPTC field {record}:{dataset}", _plain(data[5:][:length])
            )
        data = data[5 + length :]
    yield from opaque("IPTC data", data)


def xmp(packet: bytes) -> Iterator[Item]:
    """Raises XMLSyntaxError if it is not well formed."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(packet.strip(b"\0\r\n\t "), parser)
    if len(root) and root.find(f".//{_RDF}Description") is None and root.find(f"{_RDF}RDF") is None:
        yield from opaque("XML data", packet)
    for description in (it for rdf in root.iter(f"{_RDF}RDF") for it in rdf):
        for key, value in _properties(description):
            name = etree.QName(key).localname
            if _EXEMPT_PROPERTIES.fullmatch(key) or (name, value) == ("Orientation", "1"):
                continue
            # The members of an unordered list count one by one. An ordered one, such as a history of edits, is whole.
            kind, members = value if isinstance(value, tuple) else ("", ())
            is_set = kind in ("Bag", "Alt") or (kind == "Seq" and key in _COMMON_NAMES)
            for member in members if is_set else [value]:
                yield from _field(
                    key, f"the XMP property {name}", member if key in _COMMON_NAMES else (key, member)
                )


def _properties(element: Any) -> Iterator[tuple[str, Any]]:
    """RDF lets a property be an attribute or a child."""
    for key, text in element.attrib.items():
        if (
            key.startswith("{")
            and key not in (f"{_RDF}about", f"{_RDF}parseType")
            and not key.endswith("}lang")
        ):
            yield key, text.strip()
    for child in element:
        if child.tag == f"{_RDF}Description":
            yield from _properties(child)
        else:
            yield child.tag, _value(child)


def _value(element: Any) -> object:
    """A property's text, or its kind and members."""
    for kind in ("Bag", "Alt", "Seq"):
        if (members := element.find(f"{_RDF}{kind}")) is not None:
            return kind, tuple(map(_value, members))
    fields = frozenset(_properties(element))
    return ("Struct", fields) if fields else (element.text or "").strip()


def json_fields(data: bytes) -> Iterator[Item]:
    """Google Takeout counts views for each album, so they differ between its copies of one photo."""
    fields = json.loads(data)
    for key in fields.keys() - {"imageViews"}:
        yield Item(f"the sidecar's field {key}", json.dumps(fields[key], sort_keys=True))
