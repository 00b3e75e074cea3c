"""Finding a word among those that were read in pictures, where spaces get lost and letters are misread.

A picture's text is indexed by trigrams, in two forms: its exact words, and its runs between spaces.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from indexer.catalogue import spelling
from indexer.filters.conditions import Condition, Lookup

# From so many characters up, a term is found inside a longer run. Less would find "art" in "department".
WITHIN_RUN_FROM = 6
# With so many characters, one letter may be misread. A digit may not: that would be another number.
MISREAD_LENGTHS = range(7, 41)

FRAMES_SQL = """SELECT rowid FROM word_index WHERE word_index MATCH ?
                AND EXISTS (SELECT 1 FROM json_each(?) WHERE word_index.text GLOB value)"""

# Runs are in capitals, which sets them apart from the exact words. In them, characters that print alike are one.
_ALIKE = str.maketrans("OIL", "011")


def searchable(lines: list[str]) -> str:
    """The text as it is indexed: "No.TD0116 Café" gives " no td 0116 cafe |N0TD0116|"."""
    pieces = [spelling.words(it) for line in lines for it in line.split()]
    runs = [run for it in pieces if len(run := _run(it)) >= WITHIN_RUN_FROM]
    words = [word for it in pieces for word in it]
    return f" {' '.join(words)} |{'|'.join(runs)}|" if words else ""


@dataclass(frozen=True)
class Term:
    """One or more words in a row, as `spelling.words` gives them."""

    words: tuple[str, ...]
    is_prefix: bool = False

    @property
    def _as_run(self) -> str:
        """A long number loses its leading zeros, which the recogniser often miscounts."""
        joined = "".join(self.words)
        return _run(
            [joined.lstrip("0").zfill(min(len(joined), WITHIN_RUN_FROM)) if joined.isdigit() else joined]
        )

    def parameters(self) -> tuple[str, str]:
        """For FRAMES_SQL: pieces of which a match must hold one, and the patterns that decide."""
        run = self._as_run
        pieces = [self._exact()]
        if len(run) in MISREAD_LENGTHS:
            pieces += [run[: len(run) // 2], run[len(run) // 2 :]]  # one half is read rightly
        elif len(run) >= WITHIN_RUN_FROM:
            pieces.append(run)
        return " OR ".join(f'"{it}"' for it in pieces), json.dumps(self._patterns())

    def is_in(self, text: str) -> bool:
        """Whether a `searchable` text holds it."""
        return any(fnmatchcase(text, pattern) for pattern in self._patterns())

    def condition(self) -> Condition:
        """Files that show it on any page."""
        contents = f"SELECT content FROM frames WHERE id IN ({FRAMES_SQL})"
        return Lookup("files", f"files.content IN ({contents})", self.parameters())

    def _exact(self) -> str:
        return " " + " ".join(self.words) + ("" if self.is_prefix else " ")

    def _patterns(self) -> list[str]:
        run, typed = self._as_run, "".join(self.words).upper()
        forms = [self._exact()]
        if len(run) >= WITHIN_RUN_FROM:
            forms.append(run)
        if len(run) in MISREAD_LENGTHS:
            forms += [f"{run[:at]}[A-Z0-9]{run[at + 1 :]}" for at, it in enumerate(typed) if "A" <= it <= "Z"]
        return [f"*{it}*" for it in forms]


def _run(words: Sequence[str]) -> str:
    return "".join(words).upper().translate(_ALIKE)
