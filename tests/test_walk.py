"""The walk of docs/own-data.md: a folder of DICOMs to an audit, a model and predictions."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from makers import profile
from PIL import Image
from pydicom import Dataset, uid
from skimage.data import camera

from helpers.cli.main import main
from helpers.cli.notebooks import execute
from helpers.errors import InputError
from helpers.notebook.cells import find_notebooks
from helpers.phantoms.drawing import draw
from helpers.stronger.model_folder import load_model
from helpers.stronger.uploads import uploaded_page

SECRET = "Secret"
SMALL = """extends: demo
audit: {planted: 5, network: {size: 64, epochs: 1}}
stronger: {encoder: {size: 70, blocks: 2}, heads: {fewest_steps: 40, epochs: 1}}
"""


def phantom(label, seed):
    """A phantom. Those of one class have a striped patch that any model can learn."""
    image = draw("normal", seed).image.copy()
    if label == "tb":
        image[45:75, 25:55] = np.where(np.arange(30) % 10 < 5, 250, 10)
    return image


def write_dicom(path, image, patient):
    dataset = Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.DigitalXRayImageStorageForPresentation, "1.2"
    dataset.PatientName, dataset.PatientID = f"{SECRET}^Name", f"{SECRET}{patient}"
    dataset.set_pixel_data(4095 - 16 * image.astype(np.uint16), "MONOCHROME1", 12)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def command(*arguments, **options):
    code = "from helpers.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    root = tmp_path_factory.mktemp("walk")
    for number in range(100):
        label = ["tb", "healthy"][number // 50]
        write_dicom(root / f"clinic/{label}/{number}.dcm", phantom(label, number), number // 2)
    (root / "clinic/tb/cut.dcm").write_bytes((root / "clinic/tb/0.dcm").read_bytes()[:900])
    before, small = listing(root / "clinic"), ["--profile", profile(root, SMALL)]
    printed = command("audit", root / "clinic", "--out", root / "audit", *small)
    printed += command("train", root / "clinic", "--model", root / "model", *small)
    assert listing(root / "clinic") == before
    (root / "printed.txt").write_text(printed)
    return root


def predict(root, *paths, model="model", extra=()):
    csv = root / "out.csv"
    main(["predict", *map(str, paths), "--model", str(root / model), "--csv", str(csv), *extra])
    return pd.read_csv(csv, dtype={"label": str, "note": str}).fillna({"label": "", "note": ""})


def test_training_reports_held_out_scores_and_the_file_it_left_out(walk):
    assert (walk / "printed.txt").read_text().count("Left out 1 unreadable file") == 2
    assert pd.read_csv(walk / "model-records/unreadable.csv")["file"].tolist() == ["tb/cut.dcm"]
    scores = pd.read_csv(walk / "model/scores.csv").query("`class` == 'all'").iloc[0]
    assert scores["metric"] == "accuracy" and scores["ours"] > 0.85 and 8 <= scores["n"] <= 40
    assert "<th>balanced accuracy</th>" in (walk / "audit/report.html").read_text()


def test_no_patient_field_or_path_reaches_an_output(walk):
    predict(walk, walk / "clinic")
    for path in [*walk.glob("[am]*/*"), walk / "out.csv", walk / "printed.txt"]:
        assert f"{SECRET}^".encode() not in (content := path.read_bytes())
        assert not any(f"{SECRET}{digit}".encode() in content for digit in range(10))
        assert path.parent.name != "model" or not (
            str(walk).encode() in content or b".dcm" in content
        )


def test_each_file_gets_a_row_and_only_an_xray_gets_a_label(walk, tmp_path, capsys, monkeypatch):
    pictures = {"=new": phantom("tb", 500), "well": phantom("healthy", 501), "photo": camera()}
    pictures |= {"blank": np.zeros((99, 99), np.uint8), "inverted": 255 - phantom("tb", 502)}
    for name, picture in pictures.items():
        Image.fromarray(picture).save(tmp_path / f"{name}.png")
    (tmp_path / "broken.png").write_text("no picture")
    monkeypatch.chdir(tmp_path)
    extra = ["--heatmaps", str(walk / "heat")]
    table = predict(walk, ".", extra=extra).set_index("path")
    assert list(table) == ["label", "p_tb", "p_healthy", "note"]
    labelled = table["label"] != ""
    assert table.loc[labelled, "label"].to_dict() == {"'=new.png": "tb", "well.png": "healthy"}
    assert table["p_tb"].notna().equals(labelled) and (table["note"] == "").equals(labelled)
    assert "inverted" in table["note"]["inverted.png"]
    assert "6 files: " in (said := capsys.readouterr().out)
    assert "3 unlike the training X-rays, 1 unreadable" in said
    assert sorted(path.name for path in (walk / "heat").iterdir()) == ["1_=new.png", "6_well.png"]
    red = np.asarray(Image.open(walk / "heat/1_=new.png"), int) @ [1, 0, -1]
    assert red[180:300, 100:220].mean() > red.mean() + 20


def test_a_slip_costs_no_earlier_predictions(walk, tmp_path):
    predict(walk, good := walk / "clinic/tb/1.dcm")
    earlier = (walk / "out.csv").read_bytes()
    for paths, message in [
        ([tmp_path / "mistyped"], "No such file or folder.*mistyped"),
        ([good, tmp_path / "mistyped.png"], "No such file or folder.*mistyped"),
        ([walk / "clinic/tb/cut.dcm"], "None of the files can be read.*cut.dcm"),
    ]:
        with pytest.raises(SystemExit, match=message):
            predict(walk, *paths)
        assert (walk / "out.csv").read_bytes() == earlier


def test_a_name_that_is_not_unicode_costs_only_its_own_row(walk, tmp_path):
    shutil.copy(good := walk / "clinic/tb/1.dcm", odd := tmp_path / os.fsdecode(b"M\xfcller.dcm"))
    for source in (odd, tmp_path):
        notes = predict(walk, source, good)["note"].tolist()
        assert notes == ["unreadable: its name is not valid Unicode", ""]


def test_one_xray_gives_one_prediction_however_it_was_saved(walk, tmp_path):
    picture = Image.fromarray(image := phantom("healthy", 600))
    for name in ("a.png", "a.bmp", "a.tif"):
        picture.save(tmp_path / name)
    picture.convert("RGBA").save(tmp_path / "webp.jpg", "WEBP", lossless=True)
    Image.fromarray(image.astype(np.uint16) * 16).save(tmp_path / "deep.png")
    (exif := Image.Exif())[274] = 6
    picture.rotate(90).save(tmp_path / "turned.png", exif=exif)
    write_dicom(tmp_path / "IM1", image, 0)
    table = predict(walk, tmp_path)
    assert len(table) == 7 and table["p_tb"].notna().all() and table["p_tb"].nunique() == 1


def test_a_moved_model_needs_no_cache_or_download(walk, tmp_path):
    here = predict(walk, scans := walk / "clinic/healthy")
    shutil.copytree(walk / "model", tmp_path / "moved")
    empty = {name: str(tmp_path / "none") for name in ("HF_HUB_CACHE", "CXR_REPRO_CACHE")}
    environment = os.environ | empty | {"HF_HUB_OFFLINE": "1"}
    command("predict", scans, "--model", "moved", "--csv", "a.csv", cwd=tmp_path, env=environment)
    pd.testing.assert_series_equal(pd.read_csv(tmp_path / "a.csv")["p_tb"], here["p_tb"])
    assert not (tmp_path / "none").exists()


def test_nothing_of_the_users_is_overwritten_unasked(walk):
    (sheet := walk / "labels.csv").write_text("path,label\n")
    train = ["train", str(walk / "clinic"), "--profile", str(walk / "mine.yaml"), "--model"]
    run = ["predict", str(walk / "clinic"), "--model", str(walk / "model")]
    before, tb = listing(walk), str(walk / "clinic/tb")
    for arguments, message in [
        ([*train, str(walk / "model")], "holds a model already: add --overwrite"),
        ([*train, str(walk / "audit"), "--overwrite"], "is not a model"),
        ([*train, str(walk / "clinic/model")], "holds X-rays"),
        ([*run, "--csv", str(sheet)], "not a file of predictions"),
        ([*run, "--csv", str(walk / "clinic/out.csv")], "holds X-rays"),
        ([run[0], f"{tb}/1.dcm", *run[2:], "--heatmaps", tb], "holds X-rays"),
        ([*run, "--heatmaps", str(walk / "clinic/tb")], "holds X-rays"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main(arguments)
    assert listing(walk) == before
    card = json.loads((walk / "model/model.json").read_text())
    main([*train, str(walk / "model"), "--overwrite"])
    assert json.loads((walk / "model/model.json").read_text()) == card


def test_uploads_are_scored_and_their_names_stay_text(walk):
    name, content = "<b>x.dcm", (walk / "clinic/tb/1.dcm").read_bytes()
    model = load_model(walk / "model")
    page = uploaded_page(model, ({"name": name, "content": memoryview(content)},), True)
    assert "1 file: 1 tb" in page and "&lt;b&gt;x.dcm: tb" in page and name not in page
    assert uploaded_page(model, {name: {"content": content}}, True) == page  # as on Colab


def test_the_notebook_writes_nothing_among_the_images(tmp_path, monkeypatch):
    (scans := tmp_path / "scans").mkdir()
    monkeypatch.setenv("CXR_REPRO_HOME", str(scans))
    with pytest.raises(InputError, match="holds X-rays: keep them apart"):
        execute(*find_notebooks(["15"]), tmp_path / "15.ipynb", {"folder": str(scans)})
    assert not listing(scans)
