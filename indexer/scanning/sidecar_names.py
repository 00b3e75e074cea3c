"""Which of a folder's .xmp and .json files belong to which picture, judged by names alone."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from indexer.media.formats import RAW_SUFFIXES, SUFFIXES, suffix_of

SIDECAR_SUFFIXES = (".xmp", ".json")
# Takeout cuts a name to 46 UTF-16 units before ".json". One this long or longer may have been cut.
SHORTEST_CUT_NAME = 43

_SUPPLEMENT = "supplemental-metadata"
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
# "-edited", "-bearbeitet", "-ha editado", "-編集済み": a hyphen and words, in the account's language.
_EDITED = re.compile(r"-[^-_.()\d]+$")


def sidecars_by_name(names: Collection[str], sidecars: Collection[str]) -> dict[str, list[str]]:
    """For each of the pictures' `names` that has any, its sidecars, the most particular first."""
    xmp = {_folded(name[:-4]): name for name in sidecars if name[-4:].lower() == ".xmp"}
    takeout = _Takeout([name for name in sidecars if name[-5:].lower() == ".json"])
    # Lightroom's IMG_1.xmp is about IMG_1.NEF, and a JPEG of that name may be another photo.
    raw_stems = {_stem(_folded(name)) for name in names if suffix_of(name) in RAW_SUFFIXES} if xmp else set()
    found = {}
    for name in names:
        folded = _folded(name)
        stem = _stem(folded)
        shares_stem = stem != folded and (stem not in raw_stems or suffix_of(name) in RAW_SUFFIXES)
        own = xmp.get(folded), xmp.get(stem) if shares_stem else None, takeout.find(folded)
        if any(own):
            found[name] = [sidecar for sidecar in own if sidecar]
    return found


class _Takeout:
    """Google Takeout's sidecars in one directory.

    IMG.jpg has IMG.jpg.json or IMG.jpg.supplemental-metadata.json, and IMG(1).jpg has IMG.jpg(1).json.
    """

    def __init__(self, sidecars: Collection[str]) -> None:
        self._by_subject: dict[tuple[str, str], str] = {}
        self._by_stem: dict[tuple[str, str], str] = {}
        for name in sorted(sidecars):
            subject, number = _unnumbered(_folded(name[:-5]))
            before, dot, ending = subject.rpartition(".")
            subject = before if dot and _SUPPLEMENT.startswith(ending) else subject
            self._by_subject[subject.rstrip("\ufffd"), number] = name  # a cut may halve an emoji
            if suffix_of(subject) in SUFFIXES:
                self._by_stem.setdefault((_stem(subject), number), name)
        lengths = {len(_utf_16(subject)) // 2 for subject, _ in self._by_subject}
        self._cuts = sorted((length for length in lengths if length >= SHORTEST_CUT_NAME), reverse=True)

    def find(self, name: str) -> str | None:
        return next(filter(None, self._candidates(name)), None) if self._by_subject else None

    def _candidates(self, name: str) -> Iterator[str | None]:
        """The sidecars that the name may have, the likeliest first."""
        whole_stem = _stem(name)
        suffix = name[len(whole_stem) :]
        stem, number = _unnumbered(whole_stem)
        own = [(stem, number), (whole_stem, "")]
        # An edit shares the sidecar of its original, whose name may end in a number and have another suffix.
        originals = []
        if _EDITED.search(stem):
            unedited = _EDITED.sub("", stem)
            originals = [(unedited, number)] + [_unnumbered(unedited)] * (not number)
        yield self._by_subject.get((name, ""))
        for readings in own, originals:
            yield from (self._by_subject.get((stem + suffix, number)) for stem, number in readings)
            yield from map(self._by_subject.get, readings)
            for stem, number in readings:
                cuts = (_utf_16(stem + suffix)[: 2 * cut].decode("utf-16-le", "ignore") for cut in self._cuts)
                yield from (self._by_subject.get((cut, number)) for cut in cuts)
        yield from map(self._by_stem.get, originals)


def _utf_16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _unnumbered(text: str) -> tuple[str, str]:
    found = _NUMBERED.fullmatch(text) if text.endswith(")") else None
    return (found[1], found[2] or "") if found else (text, "")


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
