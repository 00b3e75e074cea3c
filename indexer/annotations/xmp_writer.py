"""Writing XMP sidecars, by editing one that exists or a blank one. All that is not edited is kept."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from indexer.annotations import Annotations, tidy_text
from indexer.annotations.xmp import LANGUAGE, NAMESPACES, from_xmp, qualified, require_within_limits
from models.location import Location

_BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/>
</x:xmpmeta>""".encode()

# Each list of tags, and what separates the levels of a hierarchy in it.
_HIERARCHIES = {
    "lr:hierarchicalSubject": "|",
    "digiKam:TagsList": "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "mediapro:CatalogSets": "|",
}
_GPS = ("Latitude", "LatitudeRef", "Longitude", "LongitudeRef", "Altitude", "AltitudeRef")


def to_xmp(annotations: Annotations) -> bytes:
    """A new sidecar with the date, tags, caption and place."""
    sidecar = Sidecar()
    sidecar.fill(annotations)
    return sidecar.to_bytes()


class Sidecar:
    """An XMP packet being edited. Raises ValueError unless it is well-formed, as a repair could drop part of it.

    XMP has no null, so a cleared field is removed and also listed in `lookalike:Cleared`. Lookalike then does
    not fall back on the photo's own value.
    """

    def __init__(self, packet: bytes = _BLANK) -> None:
        from lxml import etree

        require_within_limits(packet)
        parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
        try:
            self._root = etree.fromstring(packet.lstrip(), parser)
        except etree.XMLSyntaxError as error:
            raise ValueError(f"It is not well-formed XML ({error.msg}).") from error
        rdf = next(self._root.iter(qualified("rdf:RDF")), None)
        if rdf is None:
            raise ValueError("It is not XMP.")
        self._rdf = rdf

    def to_bytes(self) -> bytes:
        from lxml import etree

        return bytes(etree.tostring(self._root.getroottree(), encoding="utf-8", xml_declaration=True)) + b"\n"

    def fill(self, annotations: Annotations) -> None:
        """Set each field that the annotations have."""
        if annotations.taken_at:
            self.set_date(annotations.taken_at)
        if annotations.tags:
            self.change_tags((), annotations.tags)
        if annotations.caption:
            self.set_caption(annotations.caption)
        if annotations.location:
            self.set_location(annotations.location)

    def set_date(self, taken_at: str | None) -> None:
        self._set("exif:DateTimeOriginal", taken_at)
        self._set("photoshop:DateCreated", taken_at)
        if not taken_at:  # readers would fall back on it
            self._set("xmp:CreateDate", None)
        self._note_cleared("taken_at", not taken_at)

    def set_location(self, location: Location | None) -> None:
        for name in _GPS:
            self._set(f"exif:GPS{name}", None)
        if location:
            self._set("exif:GPSLatitude", _coordinate(location.lat, "NS"))
            self._set("exif:GPSLongitude", _coordinate(location.lon, "EW"))
        self._note_cleared("location", not location)

    def set_rating(self, rating: str | None) -> None:
        """XMP's own value for "unrated" is 0."""
        self._set("xmp:Rating", rating or "0")

    def set_caption(self, caption: str | None) -> None:
        """In the default language. Translations stay, unless the caption is cleared."""
        for name in "dc:description", *["tiff:ImageDescription"] * self._has("tiff:ImageDescription"):
            if not caption:
                self._set(name, None)
                continue
            languages = self._container(name, "rdf:Alt")
            old = next((it.text for it in languages if it.get(LANGUAGE) == "x-default"), None)
            for item in list(languages):  # the default is often repeated under its real language
                if item.get(LANGUAGE) in ("x-default", None) or item.text == old:
                    languages.remove(item)
            languages.insert(0, default := _add(languages, "rdf:li", caption))
            default.set(LANGUAGE, "x-default")
        self._note_cleared("caption", not caption)

    def change_tags(self, before: Collection[str], after: Sequence[str]) -> None:
        """Apply the difference, so that tags which the sidecar has gained since `before` stay.

        Face regions are never touched: a removed tag that names one is listed in `lookalike:RemovedTags`.
        """
        removed = _folded(before) - _folded(after)
        present = _folded(self._tags())
        known = present | _folded(before) if present else set()  # a sidecar's list replaces the photo's own
        added = [tag for tag in after if _fold(tag) not in known]
        respelled = {_fold(tag): tag for tag in after if tag not in before and _fold(tag) in present}

        def edited(names: Iterable[str]) -> list[str]:
            return [respelled.get(_fold(it), it) for it in names if _fold(it) not in removed]

        subjects = self._items("dc:subject")
        for name, separator in _HIERARCHIES.items():
            if paths := self._items(name):
                new = {path: separator.join(edited(path.split(separator))) for path in paths}
                self._set_items(name, [*new.values(), *(tag for tag in added if separator not in tag)])
                if name == "lr:hierarchicalSubject":  # Bridge repeats whole paths as subjects
                    subjects = [new.get(it, it) for it in subjects]
        self._set_items("dc:subject", [*edited(subjects), *added])
        if people := self._items("Iptc4xmpExt:PersonInImage"):
            self._set_items("Iptc4xmpExt:PersonInImage", edited(people))
        hidden = [it for it in self._items("lookalike:RemovedTags") if _fold(it) not in _folded(after)]
        self._set_own("RemovedTags", [*hidden, *(tag for tag in self._tags() if _fold(tag) in removed)])
        self._note_cleared("tags", not after)

    def _tags(self) -> tuple[str, ...]:
        return from_xmp(self.to_bytes()).tags

    def _note_cleared(self, field: str, is_cleared: bool) -> None:
        others = [it for it in self._items("lookalike:Cleared") if it != field]
        self._set_own("Cleared", others + [field] * is_cleared)

    def _set_own(self, name: str, items: list[str]) -> None:
        if items:
            self._set_items(f"lookalike:{name}", items)
        else:
            self._set(f"lookalike:{name}", None)

    def _descriptions(self) -> Iterator[Any]:
        """The photo's own, without those of structures such as regions."""
        descriptions: Iterator[Any] = self._rdf.iterchildren(qualified("rdf:Description"))
        return descriptions

    def _elements(self, name: str) -> list[Any]:
        return [it for parent in self._descriptions() for it in parent.iterchildren(qualified(name))]

    def _has(self, name: str) -> bool:
        return bool(self._items(name))

    def _items(self, name: str) -> list[str]:
        """RDF lets a property be an attribute, an element, or an element that holds a list."""
        texts = [parent.get(qualified(name)) for parent in self._descriptions()]
        for element in self._elements(name):
            texts += [it.text for it in list(element.iter(qualified("rdf:li"))) or [element]]
        return [text.strip() for text in texts if text and text.strip()]

    def _set(self, name: str, text: str | None) -> None:
        for parent in self._descriptions():
            parent.attrib.pop(qualified(name), None)
        for element in self._elements(name):
            element.getparent().remove(element)
        if text:
            _add(self._first_description(), name, text)

    def _set_items(self, name: str, items: Iterable[str]) -> None:
        container = self._container(name, "rdf:Bag")
        container.clear(keep_tail=True)
        for text in dict.fromkeys(filter(None, items)):
            _add(container, "rdf:li", text)

    def _container(self, name: str, kind: str) -> Any:
        """The property's list, of whichever kind it is. A property in any other form is replaced."""
        lists = [it for element in self._elements(name) for it in element.iterchildren("{*}*")]
        if len(lists) == 1:
            return lists[0]
        self._set(name, None)
        return _add(_add(self._first_description(), name), kind)

    def _first_description(self) -> Any:
        description = next(self._descriptions(), None)
        if description is None:
            description = _add(self._rdf, "rdf:Description")
            description.set(qualified("rdf:about"), "")
        return description


def _add(parent: Any, name: str, text: str | None = None) -> Any:
    from lxml import etree

    prefix = name.partition(":")[0]
    element = etree.SubElement(parent, qualified(name), nsmap={prefix: NAMESPACES[prefix]})
    element.text, element.tail = text and tidy_text(text), "\n"
    return element


def _fold(tag: str) -> str:
    return (tidy_text(tag) or "").casefold()


def _folded(tags: Iterable[str]) -> set[str]:
    return set(map(_fold, tags))


def _coordinate(degrees: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 7), 60)
    return f"{whole:.0f},{minutes:.7f}{hemispheres[degrees < 0]}"
