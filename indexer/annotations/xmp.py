"""Reading XMP, whether it is embedded or a sidecar."""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import Any

from indexer.annotations import Annotations, camera_name, gps, star_rating, tidy_tags, tidy_text
from indexer.annotations.date_sources import DateSource, dated

# Photoshop's editing history can run to tens of megabytes.
MOST_BYTES = 64 << 20
# Each costs up to 300 bytes of memory once parsed.
MOST_NODES = 500_000

NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "lookalike": "urn:lookalike:xmp/1.0/",
}
# Windows and exiftool also write it without its last slash.
_SHORT_MICROSOFT_NAMESPACE = re.compile(rb"""http://ns\.microsoft\.com/photo/1\.0(?=["'])""")
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"

# Each property's source where the packet is embedded, and where it is a sidecar.
_DATES = {
    "exif:DateTimeOriginal": (DateSource.XMP_DATE_TIME_ORIGINAL, DateSource.SIDECAR_DATE_TIME_ORIGINAL),
    "photoshop:DateCreated": (DateSource.XMP_DATE_CREATED, DateSource.SIDECAR_DATE_CREATED),
    "xmp:CreateDate": (DateSource.XMP_CREATE_DATE, DateSource.SIDECAR_CREATE_DATE),
}
_HIERARCHIES = {"lr:hierarchicalSubject": "|", "digiKam:TagsList": "/", "MicrosoftPhoto:LastKeywordXMP": "/"}
_PEOPLE = ("mwg-rs:Name", "acdsee-rs:Name", "MPReg:PersonDisplayName")
# Roots under which photo managers keep notes of their own.
_BOOKKEEPING = ("darktable", "_Digikam_Internal_Tags_")


def from_xmp(packet: bytes, is_sidecar: bool = False) -> Annotations:
    """A packet's annotations. Raises ValueError if it is not XMP. What precedes a fault in the XML is still read."""
    properties = _Properties(packet)
    people = tidy_tags(_people(properties))
    lat, lon = (
        f"{properties.first(name)} {properties.first(name + 'Ref')}"
        for name in ("exif:GPSLatitude", "exif:GPSLongitude")
    )
    dates = [
        it for name, sources in _DATES.items() for it in dated(sources[is_sidecar], properties.first(name))
    ]
    return Annotations(
        tags=tidy_tags([*_keywords(properties), *people]),
        caption=tidy_text(properties.first("dc:description") or properties.first("dc:title")),
        camera=camera_name(properties.first("tiff:Make"), properties.first("tiff:Model")),
        location=gps.from_xmp(lat, lon, properties.first("exif:GPSStatus")),
        rating=_rating(properties),
        cleared=frozenset(properties.values("lookalike:Cleared")),
        dates=tuple(dates),
        people=people,
    ).with_dates(())


def require_within_limits(packet: bytes) -> None:
    """Raises ValueError before a packet is parsed whose tree would take far more memory than its bytes."""
    if len(packet) > MOST_BYTES:
        raise ValueError(f"It is larger than the limit of {MOST_BYTES >> 20} MB.")
    if sum(map(packet.count, (b"<", b"=", b"&"))) > MOST_NODES:
        raise ValueError(f"It has more than the limit of {MOST_NODES:,} XML tags, attributes and entities.")


class _Properties:
    """A packet's properties. RDF lets each be an attribute, an element, or an element that holds a list."""

    def __init__(self, packet: bytes) -> None:
        from lxml import etree

        packet = _SHORT_MICROSOFT_NAMESPACE.sub(rb"\g<0>/", _without_ancestors(packet[:MOST_BYTES]))
        require_within_limits(packet)
        parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
        try:
            root = etree.fromstring(packet.lstrip(), parser)
        except etree.XMLSyntaxError:
            root = None
        rdf = None if root is None else next(root.iter(qualified("rdf:RDF")), None)
        if rdf is None:
            raise ValueError("It is not XMP.")
        self._rdf = rdf

    def first(self, name: str) -> str:
        return next(self.values(name), "")

    def values(self, name: str) -> Iterator[str]:
        """The photo's own values, and not those of a structure, such as the files that it was made from."""
        for description in self._rdf:
            yield from _values(description, qualified(name))

    def nested_values(self, name: str) -> Iterator[str]:
        for found in self._rdf.xpath(f".//{name} | .//@{name}", namespaces=NAMESPACES):
            yield found if isinstance(found, str) else found.text or ""


def _values(description: Any, name: str) -> Iterator[str]:
    if value := description.get(name):
        yield value.strip()
    for element in description.iterchildren(name):
        items = sorted(element.iter(qualified("rdf:li")), key=lambda it: it.get(LANGUAGE) != "x-default")
        yield from filter(None, ((item.text or "").strip() for item in items or [element]))


def _keywords(properties: _Properties) -> Iterator[str]:
    """The subjects, and every level of a hierarchy, so that "France" finds a photo of Places|France|Paris."""
    paths = [path.split(mark) for name, mark in _HIERARCHIES.items() for path in properties.values(name)]
    notes = {level for path in paths if path[0] in _BOOKKEEPING for level in path}
    # A subject is one tag, such as "AC|DC", unless it repeats a path.
    notes.update(it for it in properties.values("lr:hierarchicalSubject") if "|" in it)
    subjects = (it for it in properties.values("dc:subject") if it not in notes)
    yield from (it for it in subjects if it.partition("|")[0] not in _BOOKKEEPING)
    yield from (level for path in paths if path[0] not in _BOOKKEEPING for level in path)


def _people(properties: _Properties) -> Iterator[str]:
    yield from properties.values("Iptc4xmpExt:PersonInImage")
    removed = set(properties.values("lookalike:RemovedTags"))  # whose face regions an export has kept
    for name in _PEOPLE:
        yield from (it for it in properties.nested_values(name) if tidy_text(it) not in removed)


def _rating(properties: _Properties) -> int | None:
    """The stars in `xmp:Rating`, or else in Windows' percentage, which writes them as 1, 25, 50, 75 and 99."""
    stars, percent = star_rating(properties.first("xmp:Rating")), properties.first("MicrosoftPhoto:Rating")
    if stars is None and re.fullmatch(r"\d{1,3}", percent):
        return bisect((1, 13, 38, 63, 88), int(percent))
    return stars


def qualified(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _without_ancestors(packet: bytes) -> bytes:
    """The packet without Photoshop's list of source documents, which can have a million entries."""
    before, _, rest = packet.partition(b"<photoshop:DocumentAncestors>")
    return before + rest.partition(b"</photoshop:DocumentAncestors>")[2]
