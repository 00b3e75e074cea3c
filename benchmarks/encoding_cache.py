"""A disk cache of the models' outputs, so that a benchmark that is run again encodes nothing."""

import hashlib
import pickle
from dataclasses import replace
from functools import partial

import numpy as np


def _cached(directory, encode, pixels):
    file = directory / hashlib.sha1(pixels.tobytes() + repr(pixels.shape).encode()).hexdigest()
    if not file.exists():
        directory.mkdir(parents=True, exist_ok=True)
        (draft := file.with_suffix(".draft")).write_bytes(pickle.dumps(encode(pixels)))
        draft.replace(file)
    return pickle.loads(file.read_bytes())


def _cached_tokens(directory, tokens_of, head, pixels):
    """They take 600 KB a picture."""
    found = _cached(directory, lambda it: replace(tokens_of(it), head=None), pixels)
    return replace(found, head=head)


def with_cache(engine, collections):
    """The engine, keeping its encodings in `collections`. Delete `encodings` there after changing an encoder."""
    model, encoder, home = engine.collection.model, engine.encoder, collections / "encodings"
    # Without a backbone, each collection has a codebook of its own.
    codebook = b"" if model.preset.backbone else (model.directory / "codebooks.npz").read_bytes()
    own = home / f"{model.preset.name}-{hashlib.sha1(codebook).hexdigest()[:8]}"
    encoder.appearance = partial(_cached, own / "appearance", encoder.appearance)
    encoder.keypoints = partial(_cached, home / f"{model.preset.name}-keypoints", encoder.keypoints)
    if engine.text.is_ready:
        siglip = engine.text.knowledge().model
        head = siglip.tokens(np.zeros((1, 1, 3), np.uint8)).head
        siglip.tokens = partial(_cached_tokens, home / "siglip-tokens", siglip.tokens, head)
    return engine
