"""Conditions on metadata: `key:value`, and JSON as vector stores take it."""

import json
import math
from collections import Counter
from collections.abc import Container, Sequence
from typing import Any

from indexer.catalogue import spelling
from indexer.filters.conditions import AllOf, AnyOf, Condition, Lookup, Not, NumberLookup
from indexer.manifest import amounts

DEEPEST = 8
MOST_COMPARISONS = 64
# So many values are looked up one by one, as a large collection has the answer for each common one at hand.
FEW_VALUES = 4
_ORDERINGS = {"$lt": "<", "$lte": "<=", "$gt": ">", "$gte": ">="}
_OPERATORS = "$eq $ne $lt $lte $gt $gte $in $nin $exists"
_LIST = "(SELECT value FROM json_each(?))"


def parse_where(term: str, preferred_keys: Container[str] = ()) -> Condition:
    """The condition of `key:value`. Both may hold a colon, so each colon is tried as the one between them.

    If some of the keys that this gives are preferred, only those are tried.
    """
    colons = [at for at, character in enumerate(term) if character == ":"][:DEEPEST]
    colons = [at for at in colons if term[:at] in preferred_keys] or colons
    return AnyOf(tuple(has_value(term[:at], [term[at + 1 :]]) for at in colons))


def parse_filter(text: str) -> Condition:
    """The condition of a JSON filter. Raises ValueError with the cause."""
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f'it must be JSON, such as {{"price": {{"$lt": 20}}}} ({error})') from None
    comparisons: list[Condition] = []
    return _all_of(document, 0, comparisons)


def keys_of(condition: Condition) -> set[str]:
    """The metadata keys that one of these conditions names."""
    match condition:
        case Lookup(parameters=(key, *_)):
            return {key}
        case Not(part):
            return keys_of(part)
        case AllOf(parts) | AnyOf(parts):
            return set().union(*map(keys_of, parts))
    return set()


def has_key(key: str) -> Condition:
    return _fact(key, "true")


def has_value(key: str, values: Sequence[Any]) -> Condition:
    """Files with one of these values. Numbers are compared as numbers, however they are written."""
    if 1 < len(values) <= FEW_VALUES:
        return AnyOf(tuple(has_value(key, [it]) for it in values))
    texts, numbers = [], []
    for value in values:
        if isinstance(value, bool):
            texts += [str(value), str(value).lower(), str(value).upper()]
        elif (number := _number(value)) is not None:
            numbers.append(number)
            # A manifest's column may have read this very text as another number.
            if isinstance(value, str) and (amount := amounts.Amount.of(value)) and amount.is_ambiguous:
                texts.append(value)
        else:
            texts += spelling.forms(value)
    each = ("value", texts), ("number", numbers)
    return AnyOf(tuple(_fact(key, f"{column} IN {_LIST}", json.dumps(it)) for column, it in each if it))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would silently keep only the last of two equal keys."""
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(
                f'it repeats the key {json.dumps(key[:40])}. Write a range as {{"$gte": 10, "$lt": 20}}, or use `$and`'
            )
    return dict(pairs)


def _all_of(document: Any, depth: int, comparisons: list[Condition]) -> Condition:
    if not isinstance(document, dict):
        raise ValueError("it must be an object whose keys are metadata keys, `$or` or `$and`")
    if depth > DEEPEST:
        raise ValueError(f"it is nested deeper than the limit of {DEEPEST}")
    parts: list[Condition] = []
    for key, wanted in document.items():
        if key in ("$or", "$and"):
            if not (isinstance(wanted, list) and wanted and all(wanted)):
                raise ValueError(f"`{key}` takes a list of objects, none of them empty")
            each = tuple(_all_of(it, depth + 1, comparisons) for it in wanted)
            parts.append(AnyOf(each) if key == "$or" else AllOf(each))
        elif key.startswith("$"):
            raise ValueError(f"`{key}` cannot stand in place of a key, as only `$or` and `$and` can")
        else:
            for operator, operand in (
                wanted if wanted and isinstance(wanted, dict) else {"$eq": wanted}
            ).items():
                parts.append(_comparison(_text(key), operator, operand))
                comparisons.append(parts[-1])
        if len(comparisons) > MOST_COMPARISONS:
            raise ValueError(f"it has more than the limit of {MOST_COMPARISONS} comparisons")
    return AllOf(tuple(parts))


def _comparison(key: str, operator: str, operand: Any) -> Condition:
    """One operator's condition. An image without the key is unequal to every value, and neither less nor greater."""
    match operator, operand:
        case "$eq" | "$ne", _:
            equal = has_value(key, [operand])
            return equal if operator == "$eq" else Not(equal)
        case "$in" | "$nin", list():
            among = has_value(key, operand)
            return among if operator == "$in" else Not(among)
        case "$exists", bool():
            return has_key(key) if operand else Not(has_key(key))
        case "$in" | "$nin" | "$exists", _:
            raise ValueError(f"`{operator}` takes {'true or false' if operator == '$exists' else 'a list'}")
    if operator not in _ORDERINGS:
        raise ValueError(f"there is no operator `{operator[:40]}`, only {_OPERATORS}")
    ordering, number = _ORDERINGS[operator], _number(operand)
    if number is None:
        return _fact(key, f"value {ordering} ?", operand)
    return NumberLookup(
        **vars(_fact(key, f"number {ordering} ?", number)), key=key, ordering=ordering, bound=number
    )


def _number(value: Any) -> float | None:
    """The number that a value is or spells, or None for other text."""
    if isinstance(value, str):
        return amounts.number(_text(value))
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < math.inf:
        raise ValueError(f"{json.dumps(value)[:40]} is neither text nor a number")
    if abs(value) >= 1e15:
        raise ValueError("a number has more than 15 digits: send it as text")
    return float(value)


def _text(text: str) -> str:
    if "\0" in text or text != text.encode(errors="replace").decode():
        raise ValueError("it holds a character that is not text")
    return text


def _fact(key: str, sql: str, *parameters: Any) -> Lookup:
    return Lookup("facts", f"facts.key IN (?, ?) AND {sql}", (*spelling.forms(key), *parameters))
