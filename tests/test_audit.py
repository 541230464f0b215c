import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from browser import layout_faults
from makers import (
    made_by,
    manifest,
    on_disk,
    own_settings,
    profile,
    texture,
    variables_of,
    write_images,
)
from PIL import Image

from helpers import audit, fast, scores
from helpers.audit import shortcuts
from helpers.cli.main import main
from helpers.images.pixels import load_masks, load_pixels, read_each
from helpers.notebook.cells import find_notebooks, run_cells
from helpers.phantoms.folders import phantom_folder
from helpers.plots.png import chrome_found


def test_the_views_hide_what_they_should():
    few = made_by("01", "xrays")[:4]
    shown = {
        name: load_pixels(rows, 128) for name, rows in made_by("13", "make_views")(few).items()
    }
    lungs = load_masks(few, "lung_mask", 128)
    assert not shown["lungs blacked out"][lungs].any() and not shown["lungs only"][~lungs].any()
    assert np.array_equal(shown["lungs only"] + shown["lungs blacked out"], shown["whole image"])
    assert not shown["border only"][:, 13:-13, 13:-13].any() and shown["border only"].any()
    assert set(np.unique(shown["mask outline"])) == {0, 255}


@pytest.mark.parametrize("is_planted", [False, True])
def test_a_planted_shortcut_trips_the_checks_and_clean_phantoms_do_not(is_planted, tmp_path):
    text = f"extends: demo\nphantoms: {{shortcut: {is_planted}}}\naudit: {{datasets: [covidqu]}}"
    notebook = variables_of("13", until="examined", profile=profile(tmp_path, text))
    (xrays,), train = notebook["examined"].values(), notebook["train"]
    shown = notebook["views"](xrays)
    results = [notebook["evaluate"](train(shown[v]), shown[v], view=v) for v in shortcuts.NO_LUNGS]
    flags = audit.flag_views(scores.balanced_accuracy(pd.concat(results), ["view"]))
    assert flags["shortcut"].tolist() == [is_planted, is_planted, False]
    tested, how = xrays[xrays["split"] == "test"], notebook["settings"].multilevel.heatmaps
    heat = audit.heat_inside(
        fast.occlusion_maps(tested, train(xrays), how.patch, how.stride), tested
    )
    assert audit.flag_heat(heat.assign(method="occlusion"))["shortcut"].any() == is_planted


def test_known_patients_stay_known_on_changed_xrays():
    for notebook in run_cells(*find_notebooks(["13"]), "method"):
        if "robustness" in notebook:
            break
        for rows in notebook.get("examined", {}).values():
            rows["patient"] = rows["id"]
    assert set(notebook["robustness"]["patients"]) == {"known"}


@pytest.mark.parametrize(
    "files, classes, is_split",
    [
        (["cat/1.png", "dog/1.png", "dog/masks/1.png"], ["cat", "dog"], False),
        (["x/Train/A/images/1.png", "x/Train/B/images/1.png", "x/TEST/a/1.png"], ["a", "b"], True),
        (["ill/patient1/1.png", "well/patient2/1.png"], ["ill", "well"], False),
        (["ill/train/1.png", "well/test/1.png"], ["ill", "well"], True),
    ],
)
def test_a_folders_classes_are_found(tmp_path, files, classes, is_split):
    write_images(tmp_path, files)
    settings = own_settings(tmp_path)
    method = settings.datasets[tmp_path.name].split.method
    assert (sorted(settings.classes), method == "folders") == (classes, is_split)


def test_the_audit_command(demo, tmp_path):
    """Two classes of one site's own naming, and a second site's sheet, with a copy of one X-ray."""
    source, north, south = (
        phantom_folder(demo.phantoms) / "mostafiz",
        tmp_path / "north",
        tmp_path / "south",
    )
    ill = 'Ill <img src=x> with "viral" or bacterial PNEUMONIA'
    for theirs, ours in [
        ("Normal", "healthy"),
        ("Viral Pneumonia", ill),
        ("Bacterial Pneumonia", ill),
    ]:
        shutil.copytree(next(source.rglob(theirs)), north / ours, dirs_exist_ok=True)
    (south / "Healthy").mkdir(parents=True)
    original = sorted((north / "healthy").iterdir())[0]
    Image.open(original).resize((200, 180)).save(south / "Healthy" / "=cmd.webp")
    (sheet := south / "south.csv").write_text("file;label\n=cmd;Healthy\n=gone.png;Healthy")
    before = sorted(tmp_path.rglob("*"))

    command = [sys.executable, "-c", "from helpers.cli.main import main; main()", "audit"]
    subprocess.run(
        [*command, north, sheet, "--out", tmp_path / "out", "--profile", "demo"], check=True
    )
    written = ["duplicates.csv", "leaks.csv", "repaired_split.csv", "report.html", "unreadable.csv"]
    assert sorted(set(tmp_path.rglob("*")) - set(before)) == [
        tmp_path / name for name in ["out", *(f"out/{name}" for name in written)]
    ]
    assert pd.read_csv(tmp_path / "out/unreadable.csv")["file"].tolist() == ["'=gone.png"]
    pair = pd.read_csv(tmp_path / "out/duplicates.csv").query("dataset_a != dataset_b").squeeze()
    assert {pair["file_a"], pair["file_b"]} == {f"healthy/{original.name}", "Healthy/=cmd.webp"}
    assert pair["labels_agree"]
    body = (page := (tmp_path / "out/report.html").read_bytes()).decode().split("<body>")[-1]
    assert "border only" in body and "Shortcuts in south could not be checked" in body
    assert "No split is given" in body and "X-rays of north and south have a copy or" in body
    assert "Left out 1 unreadable file" in body and "PNEUMONIA" in body
    assert "<img src=x>" not in body and not re.search(r"<(script|link|img)[^>]*(src|href)=", body)
    assert not chrome_found() or layout_faults(page) == []


def test_the_audit_refuses_to_write_among_the_images(tmp_path):
    write_images(tmp_path, ["a/1.png", "b/1.png"])
    for out in (tmp_path, tmp_path / "report"):
        with pytest.raises(SystemExit, match="holds X-rays: keep them apart"):
            main(["audit", str(tmp_path), "--out", str(out)])


def test_the_audit_asks_where_a_layout_is_ambiguous(tmp_path):
    write_images(tmp_path, [f"x/{a}/{b}/1.png" for a in ("train", "test") for b in ("tb", "well")])
    write_images(tmp_path, [f"y/{a}/{b}/1.png" for a in ("north", "south") for b in ("tb", "fine")])
    for folders, message in [
        (["x/train", "x/test"], "splits of one data set"),
        (["y"], "are the classes"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main(["audit", *(str(tmp_path / f) for f in folders), "--out", str(tmp_path / "out")])


def test_the_source_check_splits_every_data_set():
    xrays = manifest([1200, 0, 0], dataset=["north", "south", "west"] * 400)
    rows = shortcuts.by_origin(xrays, "covid", most=60, seed=0)
    counts = pd.crosstab(rows["label"], rows["split"])
    assert counts.sum(axis=1).tolist() == [60] * 3 and counts["test"].between(8, 28).all()


def test_a_test_folder_is_split_and_sites_of_one_class_are_examined_together():
    xrays = manifest([60, 60, 0], split="test")
    assert {*audit.examinable(xrays, 0)["made up"]["split"]} == {"train", "test"}
    together = audit.examinable(xrays.assign(dataset=xrays["label"].astype(str)), 0)
    assert [*together] == [shortcuts.POOLED] and len(together[shortcuts.POOLED]) == 120


def test_a_sample_cuts_only_the_large_classes_and_favours_no_kind_of_x_ray():
    xrays = manifest([3000, 40, 0], split="test")
    xrays["patient"] = xrays["id"].where(np.arange(len(xrays)) % 2 == 0)
    rows = audit.examinable(xrays, 0)["made up"]
    drawn = audit.sample(rows, 300, 0)
    before, after = (pd.crosstab(each["label"], each["split"]) for each in (rows, drawn))
    assert after.loc["covid"].to_dict() == {"test": 150, "train": 300}
    assert after.iloc[1].equals(before.iloc[1]) and audit.sample(rows, None, 0) is rows
    assert 0.4 < drawn["patient"].notna().mean() < 0.6


def test_a_resized_film_is_the_same_picture_on_fewer_pixels(tmp_path):
    xrays = on_disk(tmp_path, [texture(0)], ["covid"])
    (smaller,) = read_each(made_by("13", "changed")(xrays, "resize", 0.5), np.asarray)
    assert smaller.shape == (32, 32)
    assert np.abs(smaller - texture(0).reshape(32, 2, 32, 2).mean(axis=(1, 3))).mean() < 6
