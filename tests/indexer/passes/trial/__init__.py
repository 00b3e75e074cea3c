"""A whole pass, as a new one would be written: it stores the first two bytes of each frame's original."""

import os

from indexer.catalogue.originals import readable_file
from indexer.encoding.workers import Lost
from indexer.passes import executor
from indexer.passes.base import Pass

MIGRATION = (
    "CREATE TABLE signatures (frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE, bytes BLOB)"
)


def read_signature(file):
    if file.stem == "crash":
        os._exit(1)
    return file.read_bytes()[:2]


class TrialPass(Pass):
    name, title, seconds_a_frame = "trial", "file signatures", 1

    def compute(self, context, frames):
        files = {it.id: readable_file(context.collection, it.content, it.size) for it in frames}
        ids = [frame_id for frame_id, file in files.items() if file]
        outputs = executor.in_processes(read_signature, [files[it] for it in ids], context.workforce)
        for frame_id, output in zip(ids, outputs, strict=True):
            yield {frame_id: None if isinstance(output, Lost) else output}

    def store(self, catalogue, frame_id, result):
        catalogue.execute("INSERT INTO signatures SELECT id, ? FROM frames WHERE id = ?", [result, frame_id])
