"""Any X-ray file to one grey picture."""

import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from helpers.errors import InputError
from helpers.images.grey import TOO_LARGE, check_size, flatten, is_whole_jpeg, to_grey

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
DICOM_SUFFIXES = {".dcm", ".dicom"}
SUFFIXES = {
    *DICOM_SUFFIXES,
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".jp2", ".j2k", ".jxl", ".heic", ".heif", ".avif", ".pgm", ".ppm"),  # reported, but not read
}
OTHER_SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".md", ".json", ".xml", ".yaml", ".yml", ".html", ".pdf", ".docx"),
    *(".xls", ".xlsx", ".parquet", ".zip", ".gz", ".tar", ".py", ".ipynb", ".db", ".ini"),
}

HEAD = 134  # bytes that tell the formats apart
DICOM = re.compile(rb"(?s).{128}DICM.?\0|[\x02\x08]\0[\0-\x20]\0|\0\x08\0[\0-\x20]")  # or a tag
TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
PICTURE = re.compile(rb"(?s)\x89PNG|\xff\xd8\xff|BM.{4}\0{4}|GIF8[79]a|RIFF.{4}WEBP")
DEEP_JPEG = re.compile(rb"(?s)\xff[\xc1-\xc3]\0[\x0b\x11][\x09-\x10](?P<height>..)(?P<width>..)")


def is_image(path: Path) -> bool:
    """Whether a file met in a folder counts as an X-ray. A broken one does, to be reported."""
    if path.name.startswith(".") or path.name.upper() == "DICOMDIR" or "__MACOSX" in path.parts:
        return False
    named_dicom = path.suffix.lower() in DICOM_SUFFIXES  # as reports are, too
    if path.suffix.lower() in SUFFIXES and not named_dicom:
        return True
    if path.suffix.lower() in OTHER_SUFFIXES:
        return False
    try:
        head = _head(path) if path.is_file() else b""
    except OSError:
        return True
    if DICOM.match(head):
        from helpers.images.dicom import holds_image

        return holds_image(path)
    cut_short = len(head) < HEAD and path.name[-1].isdigit() and path.is_file()  # as in IM000001
    return bool(named_dicom or PICTURE.match(head) or TIFF.match(head) or cut_short)


def is_dicom(path: str | Path) -> bool:
    return bool(DICOM.match(_head(path)))


def read_xray(path: str | Path) -> np.ndarray:
    """A 2-D uint8 picture, bone bright and upright, at the file's own size.

    Reads PNG, JPEG, TIFF, BMP, WebP, GIF and DICOM, whatever the file is called.
    Any failure is an InputError of one line: the path and the reason.
    """
    return read_with_note(path)[0]


def read_with_note(path: str | Path) -> tuple[np.ndarray, str]:
    """The picture of `read_xray`, and a note if something in the file had to be ignored."""
    try:
        head = _head(path)
        if not head:
            raise InputError("the file is empty")
        if DICOM.match(head):
            from helpers.images.dicom import read_dicom

            return read_dicom(path)
        # Given a path, Pillow maps a plain TIFF into memory, and scrambles it if it is rotated.
        with open(path, "rb") as file:
            return _read_picture(file, path, head), ""
    except Exception as error:  # Decoders raise all kinds of exception on a damaged file.
        raise InputError(f"{path}: {reason(error)}") from error


def _head(path: str | Path) -> bytes:
    with open(path, "rb") as file:
        return file.read(HEAD)


def reason(error: Exception) -> str:
    """Why a file cannot be read, in one line."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return TOO_LARGE
    if isinstance(error, FileNotFoundError) and "\ufffd" in str(error.filename):
        return "its name is not valid Unicode"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"damaged or truncated image ({' '.join(str(error).split()) or type(error).__name__})"


def _read_picture(file: BinaryIO, path: str | Path, head: bytes) -> np.ndarray:
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if TIFF.match(head):
            return _read_deep_tiff(path)
        if head.startswith(b"\xff\xd8") and (pixels := _deep_jpeg(path)) is not None:
            return to_grey(pixels)
        if PICTURE.match(head):
            raise InputError("damaged or truncated image") from None
        raise InputError("not a PNG, JPEG, TIFF, BMP, WebP, GIF or DICOM image") from None
    with image:
        check_size(*image.size, _count_frames(image, path))
        if image.format == "TIFF" and _is_deep_tiff(image):
            return _read_deep_tiff(path)
        image.load()
        if image.format == "PNG" and head[24] == 16:  # the bit depth
            grey = Image.fromarray(to_grey(_deep_png(image, path)))
        else:
            grey = flatten(image)
        return _upright(grey, image.getexif().get(Tag.Orientation, 1))


def _count_frames(image: Image.Image, path: str | Path) -> int:
    """A camera's preview (MPO) and a TIFF's thumbnails are not frames."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return 1
    if image.format == "TIFF":
        from tifffile import TiffFile

        with TiffFile(path) as tiff:
            return _count_pages(tiff)
    return getattr(image, "n_frames", 1)


def _count_pages(tiff: Any) -> int:
    return tiff.pages.first.imagedepth + sum(not page.is_reduced for page in tiff.pages[1:])


def _upright(grey: Image.Image, orientation: int) -> np.ndarray:
    if orientation == 1:
        return _without_copy(grey)
    bare = Image.fromarray(np.asarray(grey))  # Pillow rewrites metadata, and fails on bad fields.
    bare.getexif()[Tag.Orientation] = orientation
    return np.asarray(ImageOps.exif_transpose(bare))


def _without_copy(grey: Image.Image) -> np.ndarray:
    """`np.asarray` copies a decoded picture twice, and holds up the other threads meanwhile."""
    if grey.readonly or grey.width * grey.height >= Image.core.get_block_size():
        # Pillow hands on only memory that is its own, and in one block.
        return np.asarray(grey)
    return pyarrow.array(grey).to_numpy().reshape(grey.height, grey.width)


def _deep_png(image: Image.Image, path: str | Path) -> np.ndarray:
    """Pillow keeps all 16 bits only of plain grey."""
    if image.mode == "I;16":
        return np.asarray(image)
    from imagecodecs import png_decode

    return png_decode(Path(path).read_bytes())


def _deep_jpeg(path: str | Path) -> np.ndarray | None:
    """Pillow reads only those of 8 bits."""
    from imagecodecs import jpeg_decode

    content = Path(path).read_bytes()
    if not ((frame := DEEP_JPEG.search(content)) and is_whole_jpeg(content)):
        return None
    check_size(int.from_bytes(frame["width"]), int.from_bytes(frame["height"]))
    return jpeg_decode(content)


def _is_deep_tiff(image: Image.Image) -> bool:
    tags = image.getexif()
    deep = np.max(tags.get(Tag.BitsPerSample, 1)) > 8 or np.max(tags.get(Tag.SampleFormat, 1)) > 1
    return bool(deep) and image.mode != "CMYK"


def _read_deep_tiff(path: str | Path) -> np.ndarray:
    """Over 8 bits, Pillow truncates colour, ignores white-is-zero and lacks several types."""
    from tifffile import PHOTOMETRIC, TiffFile

    with TiffFile(path) as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength, _count_pages(tiff))
        if page.photometric > PHOTOMETRIC.RGB or page.samplesperpixel > 4:
            raise InputError("a TIFF of this depth must be grey or RGB")
        pixels = page.asarray()
        grey = to_grey(np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels)
        if page.tags.valueof(Tag.PhotometricInterpretation) == PHOTOMETRIC.MINISWHITE:
            grey = 255 - grey
        return _upright(Image.fromarray(grey), int(page.tags.valueof(Tag.Orientation, 1)))
