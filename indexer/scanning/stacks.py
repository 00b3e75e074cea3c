"""One shot is one image: stacking a RAW file, or a Live Photo's clip, under the still that was taken with it."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from indexer.encoding.workers import map_in_workers
from indexer.media.formats import HEIF_SUFFIXES, JPEG_SUFFIXES, RAW_SUFFIXES, suffix_of
from indexer.scanning.listing import Entry, Listing
from indexer.threads import usable_cores

RAW_TWINS = "RAW twins of a JPEG"
LIVE_CLIPS = "clips of Live Photos"

TIMEOUT_S = 60
# Starting a worker takes about as long as comparing this many pairs.
PAIRS_A_WORKER = 10

_STILL_SUFFIXES = JPEG_SUFFIXES | HEIF_SUFFIXES
_COMPANION_SUFFIXES = RAW_SUFFIXES | {".mov", ".mp4"}
FOLDERS_BY_FORMAT = {"raw", "raws", "jpgs", "jpegs"} | {it[1:] for it in RAW_SUFFIXES | _STILL_SUFFIXES}
# A Pixel's PXL_1.RAW-01.COVER.jpg goes with PXL_1.RAW-02.ORIGINAL.dng, and iCloud's IMG_1_HEVC.MOV with IMG_1.HEIC.
_ROLE = re.compile(r"(?:\.(?:raw-\d+|mp|cover|original|night|portrait))+$|_hevc$")

Pair = tuple[Entry, Entry]  # a still, and a companion


def stack(folder: Path, listing: Listing, known: Mapping[str, bool]) -> None:
    """Move each companion from the listing's entries to its still. Only pairs with no `known` verdict are opened."""
    others = [entry for entry in listing.entries if suffix_of(entry.path) in _COMPANION_SUFFIXES]
    if not others:
        return
    stills = defaultdict(list)
    for entry in listing.entries:
        if entry.size and suffix_of(entry.path) in _STILL_SUFFIXES:
            stills[_shot(entry.path)].append(entry)
    pairs = [((still, it), _key(still, it)) for it in others for still in stills.get(_shot(it.path), ())]
    listing.verdicts.update((key, known[key]) for _, key in pairs if key in known)
    listing.verdicts.update(_judge(folder, {key: pair for pair, key in pairs if key not in known}))
    listing.unjudged.update(key for _, key in pairs if key not in listing.verdicts)

    # A still that has gone to the cloud cannot be compared, and its companion must not come and go with it.
    away = {_shot(path) for path in listing.placeholders if suffix_of(path) in _STILL_SUFFIXES}
    stacked = {it.path for it in others if away and _shot(it.path) in away}
    for (still, companion), key in pairs:
        if listing.verdicts.get(key) and companion.path not in stacked:
            stacked.add(companion.path)
            listing.companions[still.path] = (*listing.companions.get(still.path, ()), companion)
            if sidecars := listing.sidecars.pop(companion.path, ()):
                own = listing.sidecars.get(still.path, ())
                listing.sidecars[still.path] = tuple(dict.fromkeys(own + sidecars))
    listing.entries[:] = [entry for entry in listing.entries if entry.path not in stacked]
    listing.passed_over.update(RAW_TWINS if suffix_of(it) in RAW_SUFFIXES else LIVE_CLIPS for it in stacked)


def _shot(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    above, _, last = folder.rpartition("/")
    stem = _ROLE.sub("", name.rpartition(".")[0].casefold())
    return above if last.lower() in FOLDERS_BY_FORMAT else folder, stem


def _key(still: Entry, companion: Entry) -> str:
    """A pair's key among the verdicts. It leaves out the folders, so that renaming one opens no file again."""
    facts = [f"{it.path.rpartition('/')[2]}/{it.size}/{it.mtime_ns}" for it in (still, companion)]
    return hashlib.blake2b(os.fsencode("/".join(facts)), digest_size=16).hexdigest()


def _judge(folder: Path, pairs: dict[str, Pair]) -> Iterator[tuple[str, bool]]:
    """Each readable pair's key and verdict. It runs in workers, since a decoder may crash or hang."""
    if not pairs:
        return
    keys = list(pairs)
    jobs = [(folder / still.path, folder / companion.path) for still, companion in pairs.values()]
    workers = min(usable_cores(), 1 + len(jobs) // PAIRS_A_WORKER)
    for index, verdict in map_in_workers(_compare, jobs, workers, lambda _: TIMEOUT_S, _prepare):
        if verdict is not None:
            yield keys[index], verdict is True


def _prepare() -> None:
    import indexer.media.same_shot  # noqa: F401


def _compare(paths: tuple[Path, Path]) -> bool | None:
    from indexer.media.same_shot import is_same_shot

    try:
        with paths[0].open("rb") as still, paths[1].open("rb") as companion:
            return is_same_shot(still, companion)
    except (OSError, MemoryError):
        return None
