import io
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from helpers.errors import InputError
from helpers.images.grey import MAX_PIXELS, to_grey
from helpers.images.reader import is_image, read_with_note, read_xray

# Short of both black and white, so that a needless stretch shows.
XRAY = np.random.default_rng(0).integers(20, 231, (24, 32), dtype=np.uint8)
TWELVE = XRAY.astype(np.uint16) * 16
quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Misnamed on purpose: the content decides."""
    return tmp_path_factory.mktemp("reader") / "xray.jpg"


def encode(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def oriented(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


def reason(path):
    with pytest.raises(InputError) as caught:
        read_xray(path)
    (line,) = str(caught.value).splitlines()
    assert line.startswith(f"{path}: ")
    return line.removeprefix(f"{path}: ")


@pytest.mark.parametrize("format", ["PNG", "TIFF", "BMP", "WEBP", "GIF"])
def test_format_comes_from_content(path, format):
    Image.fromarray(XRAY).save(path, format, lossless=True)
    picture, note = read_with_note(str(path))
    assert_array_equal(picture, XRAY, strict=True)
    assert note == ""


@settings(quick, max_examples=200)
@given(
    pixels=arrays(np.uint8, (5, 7, 3)),
    mode=st.sampled_from(["L", "RGB", "RGBA", "P"]),
    format=st.sampled_from(["PNG", "TIFF", "WEBP", "JPEG"]),
    orientation=st.integers(0, 9),
)
def test_opaque_8_bit_files_give_exactly_pillows_grey(path, pixels, mode, format, orientation):
    mode = "RGB" if format == "JPEG" and mode != "L" else mode
    Image.fromarray(pixels).convert(mode).save(path, format, exif=oriented(orientation))
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        expected = np.asarray(ImageOps.exif_transpose(image).convert("L"))
    assert_array_equal(read_xray(path), expected, strict=True)


@pytest.mark.parametrize("pixels", [XRAY, TWELVE], ids=["8", "16"])
@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_exif_rotation_is_applied_once(path, format, pixels):
    Image.fromarray(np.rot90(pixels)).save(path, format, exif=oriented(6))
    assert_array_equal(read_xray(path), XRAY)


@quick
@given(picture=arrays(np.uint8, (4, 6)), bits=st.integers(8, 32))
def test_widening_to_any_depth_is_undone(picture, bits):
    picture[0, :2] = 40, 200
    wide = picture.astype(np.uint32)
    assert_array_equal(to_grey(wide << (bits - 8)), picture)
    assert_array_equal(to_grey(np.rint(wide / 255 * (2**bits - 1)).astype(np.uint32)), picture)


@quick
@given(arrays(st.sampled_from(["u2", "i2", "u4", "i4"]), (4, 6)))
def test_scaling_keeps_the_order_of_values(values):
    grey = to_grey(values).ravel()[values.argsort(axis=None)]
    assert_array_equal(grey, np.sort(grey))
    assert values.min() == values.max() or np.ptp(grey) >= 127


@pytest.mark.parametrize("channels", ["L", "LA", "LLL", "LLLA"])
@pytest.mark.parametrize("factor", [1, 4, 16, 257])
def test_16_bit_png(path, channels, factor):
    planes = {"L": XRAY.astype(np.uint16) * factor, "A": np.full_like(TWELVE, 65535)}
    path.write_bytes(imagecodecs.png_encode(np.dstack([planes[c] for c in channels]).squeeze()))
    assert_array_equal(read_xray(path), XRAY, strict=True)


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (TWELVE, {"byteorder": ">"}),
        (TWELVE, {"compression": "lzw"}),
        (TWELVE, {"bigtiff": True}),
        (TWELVE.astype("i2"), {}),
        (XRAY.astype("u4") * 0x01010101, {}),
        (XRAY.astype("f4"), {}),
        (XRAY.astype("f4") / 255, {}),
        (XRAY / 255, {}),
        (255 - XRAY, {"photometric": "miniswhite"}),
        (4095 - TWELVE, {"photometric": "miniswhite"}),
        (4095 - TWELVE, {"photometric": "miniswhite", "byteorder": ">"}),
        (np.dstack([TWELVE] * 3), {"photometric": "rgb"}),
        (np.stack([TWELVE] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_kinds_of_tiff(path, pixels, options):
    tifffile.imwrite(path, pixels, **options)
    assert_array_equal(read_xray(path), XRAY, strict=True)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([30000, 30200, 31000], [0, 51, 255]),
        ([-1000, -600, 1000], [0, 51, 255]),
        ([0, 1, 1], [0, 255, 255]),
        ([0, 0], [0, 0]),
        ([65535, 65535], [255, 255]),
        ([np.nan, -np.inf, 0, 0.25, 1, np.inf], [0, 0, 0, 64, 255, 255]),
    ],
)
def test_narrow_signed_flat_and_missing_values(values, expected):
    assert to_grey(np.array([values])).tolist() == [expected]


@pytest.mark.parametrize("rows", [1, 8])
@pytest.mark.parametrize(("kind", "padding", "shown"), [("u2", 65535, 255), ("i2", -32768, 0)])
def test_padding_of_any_area_leaves_the_picture_alone(kind, padding, shown, rows):
    pixels, expected = TWELVE.astype(kind), XRAY.copy()
    pixels[:rows], expected[:rows] = padding, shown
    assert_array_equal(to_grey(pixels), expected)


def test_a_signed_8_bit_tiff_does_not_wrap_around(path):
    tifffile.imwrite(path, np.array([[-128, -1, 0, 127]], np.int8))
    assert read_xray(path).tolist() == [[0, 127, 128, 255]]


@pytest.mark.parametrize("options", [{"level": 100}, {"lossless": True}])
def test_a_12_bit_jpeg(path, options):
    path.write_bytes(whole := imagecodecs.jpeg8_encode(TWELVE + 8, bitspersample=12, **options))
    assert_array_equal(read_xray(path), XRAY)
    path.write_bytes(whole[:-200])
    assert "truncated" in reason(path)
    path.write_bytes(whole.replace(struct.pack(">BHH", 12, *XRAY.shape), b"\x0c" + b"\x70" * 4))
    assert "over the limit" in reason(path)


@quick
@given(bits=st.integers(9, 15), excess=st.floats(0, 1), count=st.integers(1, 4))
def test_hot_pixels_do_not_change_the_rest(bits, excess, count):
    pixels = np.linspace(0, 2**bits - 1, 80 * 80).astype(np.uint16)
    expected = pixels >> (bits - 8)
    pixels[9 : 9 + count], expected[9 : 9 + count] = 2**bits + int(excess * (2**bits - 1)), 255
    assert_array_equal(to_grey(pixels.reshape(80, 80)).ravel(), expected)


def test_a_burnt_in_marker_does_not_darken_the_picture():
    pixels, expected = TWELVE.copy(), XRAY.copy()
    pixels[:2, :2], expected[:2, :2] = 65535, 255
    assert_array_equal(to_grey(pixels), expected)


@pytest.mark.parametrize(("mode", "format"), [("CMYK", "TIFF"), ("LA", "PNG"), ("LA", "TIFF")])
def test_other_modes(path, mode, format):
    Image.fromarray(XRAY).convert(mode).save(path, format)
    assert_array_equal(read_xray(path), XRAY)


def test_one_bit_mask(path):
    Image.fromarray(XRAY > 99).save(path, "PNG")
    assert_array_equal(read_xray(path), (XRAY > 99) * np.uint8(255), strict=True)


@pytest.mark.parametrize("factor", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize(
    ("alpha", "expected"), [([255, 51, 0], [200, 40, 0]), ([0, 0, 0], [200, 200, 200])]
)
def test_transparent_is_black_unless_everything_is(path, factor, alpha, expected):
    pixels = np.array([[[200, 200, 200, a] for a in alpha]], np.uint8) * factor
    path.write_bytes(imagecodecs.png_encode(pixels))
    assert read_xray(path).tolist() == [expected]


def test_palette_transparency(path):
    image = Image.fromarray(np.array([[0, 1]], np.uint8))
    image.putpalette([255, 255, 255, 10, 200, 90])
    image.save(path, "PNG", transparency=0)
    assert read_xray(path).tolist() == [[0, image.convert("L").getpixel((1, 0))]]


@pytest.mark.parametrize(
    ("format", "pixels"), [("TIFF", XRAY), ("TIFF", XRAY / 255), ("PNG", XRAY), ("WEBP", XRAY)]
)
def test_several_frames_are_refused(path, format, pixels):
    second = Image.fromarray(pixels[::-1])
    Image.fromarray(pixels).save(path, format, save_all=True, append_images=[second])
    assert reason(path) == "holds 2 frames, not one X-ray"


@pytest.mark.parametrize("pixels", [XRAY, TWELVE], ids=["8", "16"])
def test_a_tiff_thumbnail_is_not_a_frame(path, pixels):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels)
        tiff.write(pixels[::4, ::4], subfiletype=1)
    assert_array_equal(read_xray(path), XRAY)


def test_a_camera_preview_is_not_a_frame(path):
    preview = Image.new("RGB", (4, 4))
    Image.new("RGB", (9, 8), "white").save(path, "MPO", save_all=True, append_images=[preview])
    assert_array_equal(read_xray(path), np.full((8, 9), 255))


def test_what_is_not_an_image_is_named_with_its_reason(tmp_path):
    path = tmp_path / "x.png"
    assert reason(path) == "no such file or directory"
    assert reason(tmp_path) == "is a directory"
    path.touch()
    assert reason(path) == "the file is empty"
    path.write_text("<html>Not found</html>")
    assert reason(path).startswith("not a PNG, JPEG")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kept", [0.05, 0.5, 0.9])
@pytest.mark.parametrize(
    ("format", "pixels"),
    [(f, XRAY) for f in ("PNG", "JPEG", "TIFF", "BMP", "WEBP")]
    + [(f, TWELVE) for f in ("PNG", "TIFF")],
)
def test_truncated_files(path, format, pixels, kept):
    data = encode(Image.fromarray(pixels), format)
    path.write_bytes(data[: int(len(data) * kept)])
    assert "truncated" in reason(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_the_limit_is_applied_from_the_header(path, side):
    data = encode(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    assert reason(path).endswith(f"over the limit of {MAX_PIXELS:,} pixels")


def test_threads(tmp_path):
    paths = [tmp_path / f"{shift}.tif" for shift in range(16)]
    for shift, path in enumerate(paths):
        tifffile.imwrite(path, np.roll(TWELVE, shift))
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(read_xray, paths))
    assert_array_equal(pictures, [np.roll(XRAY, shift) for shift in range(16)])


def test_pydicom_is_imported_late_and_warning_filters_are_left_alone(path):
    Image.fromarray(XRAY).save(path, "PNG")
    script = """
import sys, warnings, numpy
before = list(warnings.filters)
from helpers import read_xray
read_xray(sys.argv[1])
assert "pydicom" not in sys.modules
import helpers.images.dicom, tifffile
assert warnings.filters == before
"""
    source = Path(sys.modules["helpers"].__file__).parents[1]
    subprocess.run([sys.executable, "-c", script, path], check=True, cwd=source)


@pytest.mark.parametrize("name", ["a.png", "a.JPG", "a.Jpeg", "a.TIF", "a.DCM", ".cache/a.webp"])
def test_known_suffixes_count_without_a_look(name):
    assert is_image(Path("absent") / name)


@pytest.mark.parametrize(
    "name", ["._x.png", ".x.png", ".DS_Store", "Thumbs.db", "DICOMDIR", "a.csv", "__MACOSX/x.png"]
)
def test_clutter_does_not_count_whatever_it_holds(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(XRAY).save(path, "PNG")
    assert not is_image(path)


@pytest.mark.parametrize("name", ["scan", "1.2.840.1"])
def test_other_names_count_by_content(tmp_path, name):
    path = tmp_path / name
    assert not is_image(path) and not is_image(tmp_path)
    for format in ("PNG", "JPEG", "TIFF", "BMP", "WEBP"):
        Image.fromarray(XRAY).save(path, format)
        assert is_image(path)
    path.write_text("BMI of each patient\n" * 20)
    assert not is_image(path)


@pytest.mark.parametrize("name", ["IM000001", "1.2.840.1", "a.jp2", "a.HEIC"])
def test_a_film_that_cannot_be_read_counts_so_as_to_be_reported(tmp_path, name):
    for path in (tmp_path / name, tmp_path / "LOCKFILE"):
        path.write_bytes(bytes(100))
    assert is_image(tmp_path / name) and not is_image(tmp_path / "LOCKFILE")
    with pytest.raises(InputError, match=name):
        read_xray(tmp_path / name)
