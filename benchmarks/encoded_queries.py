"""Queries that are encoded once, and asked many times."""

import io
from dataclasses import replace


def encoded(read, photo):
    """`read` is an engine's, and `photo` a file's bytes."""
    query = read(io.BytesIO(photo))
    [probe] = query.probes
    probe.begin_appearance(with_text=True)
    probe.keypoints()
    probe.appearance()
    probe.windows()
    return query


def afresh(query):
    """Still encoded, but without what earlier searches found."""
    return replace(query, probes=[replace(probe) for probe in query.probes])
