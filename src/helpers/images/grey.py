"""Decoded pixels of any depth and colour mode as 8-bit grey, and the checks before decoding."""

import numpy as np
from PIL import Image, ImageChops

from helpers.errors import InputError

MAX_PIXELS = 80_000_000  # A 43 cm detector with 0.1 mm pixels has 18 million.
TOO_LARGE = f"over the limit of {MAX_PIXELS:,} pixels"
PADDINGS = (2**16 - 1, 2**15 - 1, 2**14 - 1, -(2**15))  # around a picture of fewer bits


def check_size(width: int, height: int, frames: int = 1) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{width} x {height} is {TOO_LARGE}")
    if frames > 1:
        raise InputError(f"holds {frames} frames, not one X-ray")


def is_whole_jpeg(content: bytes) -> bool:
    """libjpeg would make up the rest of one that is cut short."""
    return content.rstrip(b"\x00\xff ").endswith(b"\xff\xd9")


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """Grey, grey and alpha, RGB or RGBA of any depth to 8-bit grey. Transparent is black."""
    if pixels.dtype == np.uint8:
        return np.asarray(flatten(Image.fromarray(pixels)))
    if pixels.ndim == 2:
        return _scale(pixels)
    channels = pixels.shape[2]
    grey = _scale(
        pixels[..., :3] @ [299.0, 587.0, 114.0] / 1000 if channels > 2 else pixels[..., 0]
    )
    if channels in (2, 4) and (opaque := pixels[..., -1].max()):
        return np.rint(grey * (pixels[..., -1] / opaque)).astype(np.uint8)
    return grey


def _scale(values: np.ndarray) -> np.ndarray:
    """Keep the top 8 of the bits in use (or of 0 to 1), which undoes any widening of 8 bits.

    Values that are negative, or would fill under half of the grey scale that way, are stretched
    from their lowest to their highest instead.
    """
    values = values.astype(np.result_type(values.dtype, np.float32))
    low, high = _range_in_use(values)
    full = _full_scale(high)
    if low == high or (low >= 0 and high - low >= full / 2):
        levels = np.floor(values * (256 / full))
    else:
        levels = np.rint((values - low) * (255 / (high - low)))
    return np.nan_to_num(levels.clip(0, 255), copy=False).astype(np.uint8)


def _full_scale(highest: float) -> int:
    return 1 if highest <= 1 else max(256, 2 ** int(highest).bit_length())


def _range_in_use(values: np.ndarray) -> tuple[float, float]:
    """Lowest and highest value, without padding, hot pixels or a marker far from the rest."""
    values = values[np.isfinite(values)]
    if not values.size:
        raise InputError("no pixel holds a number")
    if (padding := max(values.min(), values.max(), key=abs)) in PADDINGS:
        rest = values[values != padding]
        if rest.size and np.ptp(rest) and np.abs(rest).max() <= abs(padding) / 4:
            values = rest
    low, high = np.percentile(values, [1, 99])
    if reach := 2 * (high - low):
        values = values[(values >= low - reach) & (values <= high + reach)]
    usual = np.percentile(values, 99.9, method="higher")
    if _full_scale(usual) < _full_scale(values.max()) and usual > values.min():
        # The brightest thousandth does not decide how many bits are in use.
        full = _full_scale(usual)
        values = values[values <= 1 if full == 1 else values < full]
    return float(values.min()), float(values.max())


def flatten(image: Image.Image) -> Image.Image:
    """An 8-bit image of any mode as grey on black. Alpha that is all zero was never filled in."""
    if image.mode == "LAB":
        return image.getchannel("L")
    if not image.has_transparency_data:
        return image if image.mode == "L" else image.convert("L")
    if image.mode not in ("LA", "RGBA"):
        image = image.convert("LA" if image.mode == "La" else "RGBA")
    grey, alpha = image.convert("L"), image.getchannel("A")
    return grey if alpha.getextrema() in ((0, 0), (255, 255)) else ImageChops.multiply(grey, alpha)
