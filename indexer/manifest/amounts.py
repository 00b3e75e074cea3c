"""Numbers as people and spreadsheets write them: 12.5, 09.99, $1,299.00 or 1.299,00 €."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from indexer.manifest.rows import Row, RowFault

_SIGN = r"[A-Z]{0,2}[$£¥¢฿֏\u20a0-\u20cf]|円|元"
_CODE = (
    r"USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|KRW|kr\.?|zł|Kč|Ft|Rs\.?"
)
_AMOUNT = re.compile(
    rf"""(?P<sign>[-+−])?(?P<before>(?:{_SIGN})\ ?|(?:{_CODE})\ )?(?P<late_sign>(?(before)[-−]?))
    (?P<digits>[0-9.,][0-9.,'’\ ]{{0,24}}?)(?:[.,][-–])?(?(before)|(?P<after>\ ?(?:{_SIGN})|\ (?:{_CODE}))?)""",
    re.VERBOSE,
)
# By the decimal mark. Groups have three digits, or two in India. A float holds 15 digits exactly.
_NUMBERS = {
    mark: re.compile(
        rf"""(?P<whole>\d{{0,15}} | [1-9]\d{{0,2}}(?P<gap>[{other}'’\ ])\d{{3}}(?:(?P=gap)\d{{3}}){{0,3}}
            | [1-9]\d?(?:[{other}]\d\d){{1,3}}[{other}]\d{{3}})(?:[{mark}](?P<fraction>\d+))?""",
        re.VERBOSE,
    )
    for mark, other in (".,", ",.")
}
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,][0-9]{1,17})?[eE](?:-[0-9]{1,2}|\+(?:0?[0-9]|1[0-4]))")
_MONEY_HEADING = re.compile(r"price|\bcost\b|preis|\bprix\b|precio|prezzo|preço|prijs", re.IGNORECASE)


@dataclass(frozen=True)
class Amount:
    """A text's value with a decimal point, and with a decimal comma. Either is None where it does not fit."""

    with_point: float | None
    with_comma: float | None
    has_currency: bool
    is_padded: bool
    """Whether it is a whole number with a leading zero, which marks a code unless it is money."""

    @classmethod
    def of(cls, text: str) -> "Amount | None":
        if _SCIENTIFIC.fullmatch(text):
            value = float(text.replace(",", "."))
            return cls(value, value, False, False)
        found = len(text) < 64 and _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).strip())
        if not found:
            return None
        sign = -1 if found["late_sign"] or found["sign"] in ("-", "−") else 1
        point, comma = (_value(found["digits"], mark, sign) for mark in ".,")
        if point is None and comma is None:
            return None
        is_padded = bool(re.fullmatch(r"0[0-9]+", found["digits"]))
        return cls(point, comma, bool(found["before"] or found["after"]), is_padded)

    @property
    def is_ambiguous(self) -> bool:
        """As 1,299 and 1.299 are."""
        return None not in (self.with_point, self.with_comma) and self.with_point != self.with_comma

    def value(self, mark: str = "", is_money: bool = False) -> float | None:
        """The number, where `mark` is its column's decimal mark if that is known."""
        is_money |= self.has_currency
        if self.is_padded and not is_money:
            return None
        if self.with_point is None or self.with_comma is None:
            return self.with_comma if self.with_point is None else self.with_point
        if mark or not self.is_ambiguous:
            return self.with_comma if mark == "," else self.with_point
        # Prices seldom have three decimals. A bare 1.299 is as programs write numbers, and a bare 1,299 is unknown.
        as_thousands = max(self.with_point, self.with_comma, key=abs)
        if as_thousands == self.with_point:
            return as_thousands if is_money else None
        return as_thousands if self.has_currency else self.with_point


def number(text: str) -> float | None:
    """The number in a text that has no column to go by."""
    amount = Amount.of(text)
    return amount.value() if amount else None


def with_numbers(rows: list[Row], note: Callable[[RowFault], None]) -> list[Row]:
    """The rows, with `numbers` for the cells that their column reads otherwise than they read alone.

    A column that does not show its decimal mark takes that of the others.
    """
    numbers: list[dict[str, float]] = [{} for _ in rows]
    columns = list(_columns_of_amounts(rows))
    usual_mark = _decimal_mark(it for _, _, amounts in columns for it in amounts.values())
    for heading, cells, amounts in columns:
        mark = _decimal_mark(amounts.values()) or usual_mark
        is_money = bool(_MONEY_HEADING.search(heading)) or any(it.has_currency for it in amounts.values())
        for at, text in cells.items():
            amount = amounts.get(text)
            value = amount.value(mark, is_money) if amount else None
            if amount and value is not None and value != amount.value():
                numbers[at][heading] = value
            elif value is None and (amount.is_ambiguous if amount else is_money):
                why = "could be either of two numbers" if amount else "is not a number"
                cause = f"{text[:60]!r} under {heading!r} {why}, so `$lt` and `$gt` pass it over"
                note(RowFault(rows[at].line, f"{cause}. Write it as 1299.00"))
    return [replace(row, numbers=own) if own else row for row, own in zip(rows, numbers, strict=True)]


def _columns_of_amounts(rows: list[Row]) -> Iterator[tuple[str, dict[int, str], dict[str, Amount]]]:
    """Each column that is mostly amounts: its heading, its texts by row, and their amounts."""
    for heading in dict.fromkeys(heading for row in rows for heading in row.metadata):
        cells = {at: row.metadata[heading] for at, row in enumerate(rows) if heading in row.metadata}
        amounts = {text: amount for text in set(cells.values()) if (amount := Amount.of(text))}
        if 2 * sum(text in amounts for text in cells.values()) > len(cells):
            yield heading, cells, amounts


def _decimal_mark(amounts: Iterable[Amount]) -> str:
    """The decimal mark of some amounts, if any shows it and none disagrees."""
    marks = {
        "," if it.with_point is None else "." for it in amounts if None in (it.with_point, it.with_comma)
    }
    return marks.pop() if len(marks) == 1 else ""


def _value(digits: str, mark: str, sign: int) -> float | None:
    if not (found := _NUMBERS[mark].fullmatch(digits)):
        return None
    return sign * float(re.sub(r"\D", "", found["whole"]) + f".{found['fraction'] or 0}")
