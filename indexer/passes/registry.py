"""Every pass, in the order in which `index` runs them."""

from typing import Any

from indexer.passes.base import Pass
from indexer.passes.conversion import CONVERSION
from indexer.passes.ocr import OCR
from indexer.passes.siglip import SIGLIP

PASSES: list[Pass[Any]] = [
    CONVERSION,
    SIGLIP,
    OCR,
]
