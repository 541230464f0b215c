import traceback
from functools import partial

import imagecodecs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pydicom import Dataset, FileMetaDataset, dcmwrite, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import apply_windowing

from helpers.errors import InputError
from helpers.images.dicom import BAD_WINDOW
from helpers.images.reader import is_image, read_with_note, read_xray

XRAY = np.linspace(20, 230, 32 * 40).astype(np.uint8).reshape(32, 40)
TWELVE = XRAY.astype(np.uint16) * 16
SIGNED = TWELVE.astype(np.int16) - 2048
COLOUR = np.dstack([XRAY, XRAY[::-1], 255 - XRAY])
LUMA = COLOUR @ [0.299, 0.587, 0.114]
LOSSLESS = {
    uid.JPEGLosslessSV1: partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=12),
    uid.JPEGLossless: partial(
        imagecodecs.jpeg8_encode, lossless=True, predictor=6, bitspersample=12
    ),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: partial(imagecodecs.jpeg2k_encode, codecformat="j2k", reversible=True),
    uid.HTJ2KLossless: partial(imagecodecs.htj2k_encode, reversible=True),
}
quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("dicom") / "1.2.840.1"


def dicom(pixels=TWELVE, photometric="MONOCHROME2", **fields):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.SOPInstanceUID = "1.2.3"
    dataset.PatientName = "Secret^Name"
    bits = 8 if pixels.itemsize == 1 else 12
    dataset.set_pixel_data(pixels, photometric, bits, generate_instance_uid=False)
    dataset.update(fields)
    return dataset


def compressed(dataset, syntax, frame):
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(frame)], fragments_per_frame=2, has_bot=False)
    dataset["PixelData"].VR = "OB"
    return dataset


def lut(table, first=0, bits=16, vr="OW"):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(table), first, bits])
    item.add_new("LUTData", vr, table.tobytes() if vr == "OW" else table.tolist())
    return [item]


def save(path, dataset):
    dcmwrite(path, dataset, enforce_file_format=True)
    return path


def check(path, dataset, expected, note="", atol=0):
    picture, found = read_with_note(save(path, dataset))
    assert picture.dtype == np.uint8
    assert_allclose(picture.astype(int), expected, atol=atol)
    assert found == note


def reason(path):
    with pytest.raises(InputError) as caught:
        read_xray(path)
    (line,) = str(caught.value).splitlines()
    assert line.startswith(f"{path}: ")
    assert "Secret" not in "".join(traceback.format_exception(caught.value))
    return line.removeprefix(f"{path}: ")


@pytest.mark.parametrize("pixels", [XRAY, TWELVE, TWELVE.astype("i2") // 2])
def test_same_picture_as_the_8_bit_file(path, pixels):
    check(path, dicom(pixels), XRAY)
    assert is_image(path)


@pytest.mark.parametrize(
    "syntax",
    [uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian],
)
def test_uncompressed_encodings(path, syntax):
    dataset = dicom(PixelData=TWELVE.astype("<u2" if syntax.is_little_endian else ">u2").tobytes())
    dataset.file_meta.TransferSyntaxUID = syntax
    check(path, dataset, XRAY)


@pytest.mark.parametrize("implicit", [True, False])
def test_no_preamble_or_file_header(path, implicit):
    dataset = dicom()
    del dataset.file_meta
    dcmwrite(path, dataset, implicit_vr=implicit, little_endian=True)
    assert b"DICM" not in path.read_bytes()
    assert is_image(path)
    assert_array_equal(read_xray(path), XRAY)


def test_no_preamble(path):
    path.write_bytes(save(path, dicom()).read_bytes()[132:])
    assert_array_equal(read_xray(path), XRAY)


@pytest.mark.parametrize(
    ("photometric", "fields"),
    [
        ("MONOCHROME1", {}),
        ("MONOCHROME1", {"PresentationLUTShape": "INVERSE"}),
        ("MONOCHROME2", {"PresentationLUTShape": "INVERSE"}),
        ("MONOCHROME2", {"RescaleSlope": -1, "RescaleIntercept": 4095}),
    ],
)
def test_negatives_are_inverted_once(path, photometric, fields):
    check(path, dicom(4095 - TWELVE, photometric, **fields), XRAY)


def test_rescale_then_first_window_then_invert(path):
    dataset = dicom(
        np.array([[0, 500, 600, 1000, 4000]], np.uint16),
        "MONOCHROME1",
        RescaleSlope=2,
        RescaleIntercept=-1000,
        WindowCenter=[500.5, 40],
        WindowWidth=[1001, 80],
    )
    check(path, dataset, [[255, 255, 204, 0, 0]])


@quick
@given(
    centre=st.integers(1000, 3000),
    width=st.integers(500, 8000),
    function=st.sampled_from(["LINEAR", "LINEAR_EXACT", "SIGMOID"]),
)
def test_windows_agree_with_pydicom(path, centre, width, function):
    dataset = dicom(WindowCenter=centre, WindowWidth=width, VOILUTFunction=function)
    check(path, dataset, apply_windowing(TWELVE, dataset) / 4095 * 255, atol=0.501)


@pytest.mark.parametrize(
    ("centre", "width"),
    [(2000, 0), (2000, -5), (2000, 4), (128, 256), (9000, 100), (32768, 65536), (None, 100)],
)
def test_nonsensical_window_gives_the_pixel_range_and_a_note(path, centre, width):
    check(path, dicom(WindowCenter=centre, WindowWidth=width), XRAY, BAD_WINDOW)


def test_window_that_is_not_a_number(path):
    data = save(path, dicom(WindowCenter="2001", WindowWidth="4001")).read_bytes()
    path.write_bytes(data.replace(b"4001", b"wide"))
    picture, note = read_with_note(path)
    assert_array_equal(picture, XRAY)
    assert note == BAD_WINDOW


def test_a_bright_marker_does_not_excuse_a_window(path):
    pixels, expected = TWELVE.copy(), XRAY.copy()
    pixels[10], expected[10] = 65535, 255
    dataset = dicom(WindowCenter=32768, WindowWidth=65536)
    dataset.update({"PixelData": pixels.tobytes(), "BitsStored": 16, "HighBit": 15})
    check(path, dataset, expected, BAD_WINDOW)


def test_decimal_commas(path):
    dataset = dicom(RescaleSlope="0.5", WindowCenter="900.5", WindowWidth="1500.5")
    expected = read_xray(save(path, dataset))
    path.write_bytes(path.read_bytes().replace(b"0.5", b"0,5"))
    assert_array_equal(read_xray(path), expected)


def test_an_overlay_above_the_stored_bits_of_a_jpeg(path):
    overlaid = TWELVE | np.eye(*XRAY.shape, dtype=np.uint16) << 15
    frame = imagecodecs.jpeg8_encode(overlaid, lossless=True, bitspersample=16)
    check(path, compressed(dicom(), uid.JPEGLosslessSV1, frame), XRAY)


def test_empty_window_is_no_window(path):
    check(path, dicom(WindowCenter=None, WindowWidth=None), XRAY)


@pytest.mark.parametrize("vr", ["OW", "US"])
@pytest.mark.parametrize(("top", "bits"), [(255, 8), (4095, 12), (4095, 16), (65535, 16)])
def test_voi_lut_comes_before_the_window(path, top, bits, vr):
    table = np.rint(np.linspace(0, 1, 2000) ** 2 * top).astype("u1" if bits == 8 else "<u2")
    dataset = dicom(VOILUTSequence=lut(table, 1000, bits, vr), WindowCenter=5, WindowWidth=5)
    check(path, dataset, np.clip((TWELVE - 1000.0) / 1999, 0, 1) ** 2 * 255, atol=0.6)


def test_modality_lut_comes_before_the_window(path):
    table = lut(np.arange(4096, dtype="<u2")[::-1] // 16)
    dataset = dicom(ModalityLUTSequence=table, WindowCenter=128, WindowWidth=256)
    check(path, dataset, 255 - XRAY)


def test_signed_pixels_and_padding(path):
    check(path, dicom(SIGNED, WindowCenter=0, WindowWidth=4096), XRAY, atol=1)
    dataset = dicom(np.array([[-2000, -100, 0, 400]], np.int16))
    dataset.add_new("PixelPaddingValue", "SS", -2000)
    check(path, dataset, [[0, 0, 51, 255]])


@pytest.mark.parametrize("ends", [(3900, 4095), (4095, 3900)])
def test_a_range_of_padding_takes_no_contrast(path, ends):
    body = XRAY.astype(np.uint16) * 4
    padded = dicom(np.vstack([body, np.linspace(3900, 4095, 320).astype("u2").reshape(8, 40)]))
    for field, end in zip(["PixelPaddingValue", "PixelPaddingRangeLimit"], ends, strict=True):
        padded.add_new(field, "US", end)
    assert_array_equal(read_xray(save(path, padded))[:32], XRAY)


@pytest.mark.parametrize("wrapper", ["j2k", "jp2"])
@pytest.mark.parametrize("transformed", [False, True])
def test_jpeg_2000_in_ybr_full(path, wrapper, transformed):
    """Some writers give that name to RGB that the codec transformed."""
    ybr = np.dstack([XRAY, np.full_like(XRAY, 128), np.full_like(XRAY, 128)])
    pixels, expected = (COLOUR, LUMA) if transformed else (ybr, XRAY)
    frame = imagecodecs.jpeg2k_encode(pixels, codecformat=wrapper, reversible=True, mct=transformed)
    check(path, compressed(dicom(ybr, "YBR_FULL"), uid.JPEG2000Lossless, frame), expected, atol=1)


def test_float_pixels(path):
    dataset = dicom(BitsAllocated=32, FloatPixelData=(XRAY / 255).astype("<f4").tobytes())
    del dataset.PixelData, dataset.BitsStored, dataset.HighBit, dataset.PixelRepresentation
    check(path, dataset, XRAY)


def test_one_bit_mask(path):
    bits = np.packbits(XRAY > 99, bitorder="little").tobytes()
    dataset = dicom(XRAY, BitsAllocated=1, BitsStored=1, HighBit=0, PixelData=bits)
    check(path, dataset, (XRAY > 99) * 255)


def test_colour(path):
    check(path, dicom(COLOUR, "RGB"), LUMA, atol=1)
    planes = COLOUR.transpose(2, 0, 1).tobytes()
    check(path, dicom(COLOUR, "RGB", PlanarConfiguration=1, PixelData=planes), LUMA, atol=1)
    ybr = np.dstack([XRAY, np.full_like(XRAY, 120), np.full_like(XRAY, 135)])
    check(path, dicom(ybr, "YBR_FULL"), XRAY, atol=1)
    frame = imagecodecs.jpegls_encode(ybr)
    check(path, compressed(dicom(ybr, "YBR_FULL"), uid.JPEGLSLossless, frame), XRAY)


def test_palette(path):
    dataset = dicom(255 - XRAY, "PALETTE COLOR")
    table = (np.arange(256, dtype="<u2")[::-1] * 257).tobytes()
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", table)
    check(path, dataset, XRAY)


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_lossless_compression(path, syntax):
    check(path, compressed(dicom(), syntax, LOSSLESS[syntax](TWELVE)), XRAY)
    frame = LOSSLESS[syntax](SIGNED.view(np.uint16) & 4095)
    dataset = dicom(SIGNED, WindowCenter=0, WindowWidth=4096)
    check(path, compressed(dataset, syntax, frame), XRAY, atol=1)


def test_rle(path):
    dataset = dicom()
    dataset.compress(uid.RLELossless, encoding_plugin="pydicom")
    check(path, dataset, XRAY)


def test_lossy_jpeg(path):
    frame = imagecodecs.jpeg8_encode(TWELVE, level=95, bitspersample=12)
    check(path, compressed(dicom(), uid.JPEGExtended12Bit, frame), XRAY, atol=1)
    frame = imagecodecs.jpeg8_encode(COLOUR, level=95)
    for syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit):
        check(path, compressed(dicom(COLOUR, "YBR_FULL"), syntax, frame), LUMA, atol=3)


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_cut_or_mismatched_compressed_pixels(path, syntax):
    frame = LOSSLESS[syntax](TWELVE)
    for broken in (frame[:-30], LOSSLESS[syntax](TWELVE[:16])):
        assert "damaged" in reason(save(path, compressed(dicom(), syntax, broken)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@quick
@given(kept=st.floats(0.01, 0.98), packed=st.booleans())
def test_a_file_cut_anywhere_is_refused(path, kept, packed):
    frame = imagecodecs.jpegls_encode(TWELVE)
    dataset = compressed(dicom(), uid.JPEGLSLossless, frame) if packed else dicom()
    data = save(path, dataset).read_bytes()
    path.write_bytes(data[: int(len(data) * kept)])
    assert reason(path)


def test_refusals_give_their_reason(path):
    assert reason(save(path, dicom(np.stack([TWELVE] * 3)))) == "holds 3 frames, not one X-ray"
    assert "over the limit" in reason(save(path, dicom(Rows=60000, Columns=60000)))
    assert "no decoder" in reason(save(path, compressed(dicom(), uid.MPEG2MPML, b"a video!")))
    dataset = dicom()
    del dataset.PixelData
    assert "without pixels" in reason(save(path, dataset))
    assert is_image(path)


def test_messages_quote_no_field(path):
    dataset = dicom()
    dataset.PhotometricInterpretation = "SECRET"
    assert reason(save(path, dataset)) == "damaged or truncated DICOM"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_xray_named_dcm_counts_wherever_it_is_cut(tmp_path):
    whole = save(path := tmp_path / "a.dcm", dicom()).read_bytes()
    for kept in range(700):
        path.write_bytes(whole[:kept])
        assert is_image(path), kept


@pytest.mark.parametrize("name", ["SR000001", "report.dcm", "report.DICOM"])
def test_a_report_is_not_an_image(tmp_path, name):
    path = tmp_path / name
    dataset = dicom(SOPClassUID=uid.BasicTextSRStorage)
    del dataset[0x00280000:]
    assert not is_image(save(path, dataset))
    assert "without pixels" in reason(path)
