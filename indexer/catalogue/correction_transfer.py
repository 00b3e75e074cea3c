"""The corrections that pass from a copy to the file that is kept, and back."""

import json
from collections.abc import Iterable
from typing import Any

from indexer.catalogue.catalogue import Catalogue


def corrected_contents(catalogue: Catalogue, row_ids: Iterable[int]) -> dict[int, str]:
    """By id, the content of each of these missing files that has corrections."""
    rows = catalogue.execute(
        """SELECT id, content FROM files
           WHERE id IN (SELECT value FROM json_each(?)) AND state = 'missing' AND corrected <> '{}'""",
        [json.dumps(list(row_ids))],
    )
    return dict(rows)


def inheritance(catalogue: Catalogue, row_id: int, heir: int) -> dict[str, Any]:
    """The corrections that the heir would gain."""
    own = corrections(catalogue, heir)
    return {name: value for name, value in corrections(catalogue, row_id).items() if name not in own}


def give_back(catalogue: Catalogue, heir: int, inherited: dict[str, Any]) -> None:
    """Within a transaction. What has been corrected again since stays, and a place goes whole or not at all."""
    own = corrections(catalogue, heir)
    same = {name for name, value in inherited.items() if name in own and own[name] == value}
    if not {"lat", "lon"} <= same:
        same -= {"lat", "lon"}
    if same:
        left = json.dumps({name: value for name, value in own.items() if name not in same})
        catalogue.execute("UPDATE files SET corrected = ? WHERE id = ?", [left, heir])


def corrections(catalogue: Catalogue, row_id: int) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(
        catalogue.value("SELECT corrected FROM files WHERE id = ?", [row_id]) or "{}"
    )
    return found
