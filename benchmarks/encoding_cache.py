"""A disk cache of the models' outputs, so that a benchmark that is run again encodes nothing."""

import hashlib
import pickle
from functools import partial
from types import SimpleNamespace

from models.siglip.windows import STORED


def _cached(directory, encode, pixels):
    file = directory / hashlib.sha1(pixels.tobytes() + repr(pixels.shape).encode()).hexdigest()
    if not file.exists():
        directory.mkdir(parents=True, exist_ok=True)
        (draft := file.with_suffix(".draft")).write_bytes(pickle.dumps(encode(pixels)))
        draft.replace(file)
    return pickle.loads(file.read_bytes())


def _stored_windows(directory, tokens_of, pixels):
    """In place of SigLIP's tokens, which are large: only the windows that classes and places pool from them."""
    windows = _cached(directory, lambda it: tokens_of(it).pool(STORED), pixels)
    return SimpleNamespace(pool=lambda asked: windows if asked is STORED else tokens_of(pixels).pool(asked))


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
        siglip.tokens = partial(_stored_windows, home / "siglip-windows", siglip.tokens)
    return engine
