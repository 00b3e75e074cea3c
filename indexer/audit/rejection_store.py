"""The findings and proposals that people have rejected, so that none is made twice."""

from typing import Literal

from indexer.catalogue import records
from indexer.catalogue.catalogue import Catalogue

Topic = Literal["mislabelled", "outliers", "labels", "places"]


def of(catalogue: Catalogue, topic: Topic) -> set[tuple[int, str]]:
    """Each image's id, and what was claimed of it. A rejection lapses when the file changes."""
    sql = """SELECT file, claim FROM rejections CROSS JOIN files ON id = file
             WHERE topic = ? AND files.content = rejections.content"""
    return set(catalogue.execute(sql, [topic]))


def add(catalogue: Catalogue, topic: Topic, image_id: int, claim: str) -> None:
    with catalogue.writing():
        content = records.by_id(catalogue, image_id).content
        catalogue.execute("REPLACE INTO rejections VALUES (?, ?, ?, ?)", [image_id, topic, claim, content])


def withdraw(catalogue: Catalogue, topic: Topic, image_id: int, claim: str) -> None:
    with catalogue.writing():
        sql = "DELETE FROM rejections WHERE file = ? AND topic = ? AND claim = ?"
        catalogue.execute(sql, [image_id, topic, claim])
