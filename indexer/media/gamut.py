"""Wide-gamut and HDR pixels, which video and HEIF describe by ITU-T H.273 codes, not by a profile."""

import numpy as np

from models.arrays import Bytes, Floats

_PQ, _HLG = 16, 18  # transfer characteristics

# The x, y of red, green and blue, by the code of the primaries; all share one white.
_SRGB = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_WIDE = {
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_WHITE = (0.3127, 0.3290)

# HDR light above this share of paper white is squeezed into what is left: highlights traded for mid-tones.
KNEE = 0.6


def coded_to_srgb(pixels: Bytes, primaries: int, transfer: int) -> Bytes:
    """(H, W, 3) pixels in sRGB. Those of an ordinary gamut and range are returned as they are."""
    is_hdr = transfer in (_PQ, _HLG)
    if primaries not in _WIDE and not is_hdr:
        return pixels
    mixing = np.linalg.solve(_to_xyz(_SRGB), _to_xyz(_WIDE.get(primaries, _SRGB))).astype(np.float32)
    light = _light_of(np.linspace(0, 1, 256, dtype=np.float32), transfer)[pixels] @ mixing.T
    if is_hdr:
        light = np.where(light > KNEE, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)), light)
    light = light.clip(0, 1)
    signal = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    srgb: Bytes = (255 * signal + 0.5).astype(np.uint8)
    return srgb


def _light_of(signal: Floats, transfer: int) -> Floats:
    """Linear light, with paper white at one. In HDR, BT.2408 puts that at 203 cd/m²."""
    light: Floats
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        light = (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        light *= 10_000 / 203
    elif transfer == _HLG:
        scene = np.where(
            signal > 0.5, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12, signal**2 / 3
        )
        light = scene**1.2 * (1000 / 203)
    else:
        light = np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)
    return light


def _to_xyz(corners: tuple[tuple[float, float], ...]) -> Floats:
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*corners, _WHITE)]).T
    matrix: Floats = columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])
    return matrix
