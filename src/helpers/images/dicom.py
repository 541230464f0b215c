"""DICOM pixels as a viewer shows them: modality LUT, then window, then polarity.

Messages here are fixed text, because pydicom's own can quote any field, a patient's name included.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image

from helpers.errors import InputError
from helpers.images.grey import check_size, is_whole_jpeg, to_grey

with warnings.catch_warnings():  # Once, on import: pydicom loads requests, which adds filters.
    from pydicom import Dataset, dcmread, uid
    from pydicom.encaps import get_frame
    from pydicom.pixels import apply_color_lut, pixel_array

# pydicom decodes these itself or through Pillow. Naming the plugin keeps the result the same
# whichever other decoders happen to be installed.
PLUGINS = {
    **dict.fromkeys(uid.UncompressedTransferSyntaxes, ""),
    uid.RLELossless: "pydicom",
    uid.JPEGBaseline8Bit: "pillow",
}
CODECS = {
    **dict.fromkeys([uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1], "jpeg"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k"),
}
PIXEL_FIELDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
CODESTREAM, CODING_STYLE = b"\xff\x4f\xff\x51", b"\xff\x52"  # JPEG 2000's markers
DAMAGED = "damaged or truncated DICOM"
BAD_WINDOW = "the DICOM window makes no sense for these pixels; used their range instead"


def holds_image(path: Path) -> bool:
    """False for the reports and indexes that an export puts beside its images."""
    try:
        header = dcmread(path, force=True, stop_before_pixels=True)
        kind = header.file_meta.get("MediaStorageSOPClassUID") or header.SOPClassUID
        return not header or "Rows" in header or "Image" in kind.name  # Empty, if cut short.
    except Exception:
        return True


def read_dicom(path: str | Path) -> tuple[np.ndarray, str]:
    """The picture and a note. An InputError holds only the reason: the caller adds the path."""
    try:
        dataset = _open(path)
        return _display(_decode(dataset), dataset)
    except InputError:
        raise
    except Exception:
        raise InputError(DAMAGED) from None


def _open(path: str | Path) -> Dataset:
    header = dcmread(path, force=True, stop_before_pixels=True)
    frames = int(header.get("NumberOfFrames") or 1)
    check_size(header.get("Columns", 0), header.get("Rows", 0), frames)
    dataset = dcmread(path, force=True)
    if not any(dataset.get(field) for field in PIXEL_FIELDS):
        raise InputError("DICOM without pixels: not an image, or truncated")
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def _decode(dataset: Dataset) -> np.ndarray:
    """The stored values: grey, palette indices or RGB."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in PLUGINS:
        return pixel_array(dataset, index=0, decoding_plugin=PLUGINS[syntax])
    if syntax not in CODECS:
        name = syntax.name if syntax in uid.AllTransferSyntaxes else "unknown"
        raise InputError(f"no decoder for this DICOM's compression ({name})")
    frame = get_frame(dataset.PixelData, 0, number_of_frames=1)
    if not is_whole_jpeg(frame):
        raise InputError(DAMAGED)
    is_ybr = dataset.PhotometricInterpretation == "YBR_FULL"
    made_rgb = syntax == uid.JPEGExtended12Bit
    if is_ybr and CODECS[syntax] == "jpeg2k":
        frame = frame[frame.index(CODESTREAM) :]  # A JP2 wrapper may name another colour space.
        made_rgb = _has_colour_transform(frame)
    stored = getattr(imagecodecs, f"{CODECS[syntax]}_decode")(frame)
    if stored.shape[:2] != (dataset.Rows, dataset.Columns):
        raise InputError(DAMAGED)
    if is_ybr and not made_rgb and stored.ndim == 3:
        return stored[..., 0]
    if dataset.PixelRepresentation == 1 and stored.dtype.kind == "u":  # JPEG knows no sign.
        spare = 32 - dataset.BitsStored
        return stored.astype(np.int32) << spare >> spare
    if CODECS[syntax] != "jpeg2k":  # The bits above the stored ones may hold an overlay.
        return stored & min(2**dataset.BitsStored - 1, np.iinfo(stored.dtype).max)
    return stored


def _has_colour_transform(codestream: bytes) -> bool:
    """Whether JPEG 2000 itself turned RGB to luma and chroma, which its decoder then undoes."""
    at = 2
    while codestream[at : at + 2] != CODING_STYLE and at < len(codestream):
        at += 2 + int.from_bytes(codestream[at + 2 : at + 4])
    return bool(codestream[at + 8])


def _display(stored: np.ndarray, dataset: Dataset) -> tuple[np.ndarray, str]:
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        return to_grey(stored), ""
    picture, note = _grey(stored, dataset)
    # A MONOCHROME1 file normally says INVERSE as well, and means one inversion.
    negative = (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE"
    )
    return (255 - picture if negative else picture), note


def _number(field: Any) -> float:
    """Its first value. Some writers use their language's decimal comma."""
    return float(str(np.ravel(field)[0]).replace(",", "."))


def _unpadded(stored: np.ndarray, dataset: Dataset) -> Any:
    """An index of the pixels that are not padding, which is one value or a range of them."""
    ends = [dataset.get(field) for field in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    if not (ends := [end for end in ends if isinstance(end, int)]):
        return ...
    body = (stored < min(ends)) | (stored > max(ends))
    return body if body.any() else ...


def _grey(stored: np.ndarray, dataset: Dataset) -> tuple[np.ndarray, str]:
    if dataset.get("ModalityLUTSequence"):
        values, slope, intercept = _look_up(stored, dataset.ModalityLUTSequence[0]), 1.0, 0.0
    else:
        values = stored
        slope = _number(dataset.get("RescaleSlope") or 1)
        intercept = _number(dataset.get("RescaleIntercept") or 0)
    note, body = "", _unpadded(stored, dataset)
    if dataset.get("VOILUTSequence") or dataset.get("WindowWidth") is not None:
        try:
            picture = _by_level(
                values,
                lambda v: np.rint(255 * _window(v * slope + intercept, dataset)).astype(np.uint8),
            )
            if _is_legible(picture[body], values[body]):
                return picture, ""
        except (ValueError, TypeError, AttributeError):  # Half a window, or not numbers.
            pass
        note = BAD_WINDOW
    # Without a window, all that a rescale can change is the direction.
    if body is not ...:
        values = values.clip(values[body].min(), values[body].max())
    picture = to_grey(values)
    if dataset.BitsAllocated == 1:
        picture = picture * 255
    return (255 - picture if slope < 0 else picture), note


def _by_level(values: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`function` of each pixel. For integers of up to 16 bits it is worked out once a level."""
    if values.dtype.kind not in "iu" or values.itemsize > 2:
        return function(values)
    return function(np.arange(256**values.itemsize).astype(values.dtype))[values]


def _window(values: np.ndarray, dataset: Dataset) -> np.ndarray:
    """Brightness from 0 to 1, by the first VOI LUT or else the first window (PS3.3 C.11.2)."""
    if dataset.get("VOILUTSequence"):
        item = dataset.VOILUTSequence[0]
        bits = max(int(_table(item).max()).bit_length(), 1)  # Files often declare more.
        return _look_up(values, item) / (2**bits - 1)
    centre, width = _number(dataset.WindowCenter), _number(dataset.WindowWidth)
    function = dataset.get("VOILUTFunction")
    if function not in ("SIGMOID", "LINEAR_EXACT"):
        centre, width = centre - 0.5, width - 1
    if not (width > 0 and np.isfinite(centre)):
        raise ValueError("not a window")
    offset = (np.nan_to_num(values) - centre) / width
    return (1 + np.tanh(2 * offset)) / 2 if function == "SIGMOID" else np.clip(offset + 0.5, 0, 1)


def _table(item: Dataset) -> np.ndarray:
    if not isinstance(item.LUTData, bytes):
        return np.array(item.LUTData, np.uint16, ndmin=1)
    if len(item.LUTData) == item.LUTDescriptor[0]:
        return np.frombuffer(item.LUTData, np.uint8)
    return np.frombuffer(item.LUTData, "<u2" if item.original_encoding[1] else ">u2")


def _look_up(values: np.ndarray, item: Dataset) -> np.ndarray:
    """pydicom's own look-up wraps around in long 8-bit tables and refuses some depths."""
    return _table(item).take(np.rint(values).astype(int) - item.LUTDescriptor[1], mode="clip")


def _is_legible(picture: np.ndarray, values: np.ndarray) -> bool:
    """Whether a window left a picture: not nearly flat, all black, all white or two-tone."""
    body = picture[(values > values.min()) & (values < values.max())]  # Borders do not count.
    if not body.size:
        return bool(np.ptp(picture) >= 32)
    counts = Image.fromarray(body[None]).histogram()
    dark, bright = np.searchsorted(np.cumsum(counts), [0.01 * body.size, 0.99 * body.size])
    if bright - dark < 32:
        return False
    black, white = counts[0], counts[255]
    return bool(max(black, white) <= 0.9 * body.size and black + white <= 0.98 * body.size)
