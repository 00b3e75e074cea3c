"""Conditions on files, in a form that both SQL and a reader's arrays can test."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from models.arrays import Floats, Mask

# Whole numbers that a reader keeps in memory for every file, since filters on them tend to pass most files.
Column = Literal["taken", "folder", "is_video", "is_located", "is_labelled"]
COLUMNS: dict[Column, str] = {
    "taken": "coalesce(CAST(strftime('%Y%m%d%H%M%S', substr(files.taken_at, 1, 19)) AS INTEGER), 0)",
    "folder": "coalesce(files.folder, 0)",
    "is_video": "(SELECT count(*) FROM contents AS own WHERE own.hash = files.content AND own.kind = 'video')",
    "is_located": "(files.lat IS NOT NULL)",
    "is_labelled": "(files.label IS NOT NULL)",
}
# As SQLite must see them in order to use its partial indexes.
_INDEXED: dict[Column, str] = {
    "is_located": "files.lat IS NOT NULL",
    "is_labelled": "files.label IS NOT NULL",
}


@dataclass(frozen=True)
class Between:
    """A column's value lies in a range, which includes both ends."""

    column: Column
    low: int
    high: int


@dataclass(frozen=True)
class Lookup:
    """An indexed test: a file passes if it has a row in `table` that passes `sql`."""

    table: Literal["files", "facts", "tags", "keywords"]
    sql: str
    parameters: tuple[Any, ...] = ()
    indexes_every_state: bool = False
    """Whether its index also lists files that are not present. They are left in, as checking costs a read each."""

    @property
    def ids_sql(self) -> str:
        """A query for the `id` of each file that passes, which needs only an index. Some may not be present."""
        if self.table == "files" and not self.indexes_every_state:
            return f"SELECT id FROM files WHERE state = 'present' AND {self.sql}"
        return f"SELECT {self.file_column} AS id FROM {self.table} WHERE {self.sql}"

    @property
    def file_column(self) -> str:
        return {"files": "id", "keywords": "rowid"}.get(self.table, "file")


@dataclass(frozen=True, kw_only=True)
class NumberLookup(Lookup):
    """A lookup that arrays can test too: the number under a metadata `key` is <, <=, > or >= the `bound`."""

    key: str
    ordering: str
    bound: float


@dataclass(frozen=True, kw_only=True)
class PlaceLookup(Lookup):
    """A lookup that arrays can test too: the places between two parallels for which `holds` is true."""

    south: float
    north: float
    holds: "Callable[[Floats, Floats], Mask]" = field(compare=False)


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Not:
    part: "Condition"


Condition: TypeAlias = Between | Lookup | AllOf | AnyOf | Not


def as_sql(condition: Condition) -> tuple[str, list[Any]]:
    """A test of one row of `files`, and its parameters."""
    match condition:
        case Between(column, 1, 1) if column in _INDEXED:
            return _INDEXED[column], []
        case Between(column, low, high):
            return f"{COLUMNS[column]} BETWEEN ? AND ?", [low, high]
        case Lookup("files", sql, parameters):
            return sql, list(parameters)
        case Lookup(table, sql, parameters):
            own = f"{table}.{condition.file_column} = files.id"
            return f"EXISTS (SELECT 1 FROM {table} WHERE {own} AND {sql})", list(parameters)
        case Not(part):
            sql, values = as_sql(part)
            return f"({sql}) IS NOT TRUE", values
        case AllOf(parts) | AnyOf(parts):
            joint, if_none = (" AND ", "true") if isinstance(condition, AllOf) else (" OR ", "false")
            each = [as_sql(part) for part in parts]
            return joint.join(f"({sql})" for sql, _ in each) or if_none, [
                it for _, values in each for it in values
            ]
