"""What import-linter cannot see of the source's layout."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
each_package = pytest.mark.parametrize("package", ["app", "indexer", "models"])


@each_package
def test_few_modules_lie_outside_the_rooms(package):
    assert len(list((ROOT / package).glob("[!_]*.py"))) <= 10


def test_sql_stands_only_in_the_catalogue_the_filters_and_stores():
    statement = re.compile(r"\b(SELECT|INSERT INTO|DELETE FROM|UPDATE \w+ SET|PRAGMA)\b|\.execute\(")
    sources = [file for package in ("app", "indexer", "models") for file in (ROOT / package).rglob("*.py")]
    with_sql = [file for file in sources if statement.search(file.read_text(encoding="utf-8"))]
    rooms = {file.parent for file in with_sql if not file.name.endswith("store.py")}
    assert rooms == {ROOT / "indexer" / "catalogue", ROOT / "indexer" / "filters"}
