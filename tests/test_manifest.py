import os

import nbformat
import numpy as np
import pandas as pd
import pytest
from makers import on_disk, profile, texture, write_images
from PIL import Image

from helpers.data.manifest import load_manifest, unreadable
from helpers.errors import InputError
from helpers.images.pixels import read_mask, survey
from helpers.notebook.cells import find_notebooks
from helpers.settings import load_profile
from helpers.settings.data import Dataset
from helpers.sources.published import scan

XRAYS = [f"{name}/{n}.png" for name in ("COVID-19", "Viral Pneumonia", "NORMAL") for n in range(8)]


@pytest.fixture
def own(tmp_path, empty_cache):
    write_images(tmp_path / "mostafiz", XRAYS)
    return load_profile(profile(tmp_path, "extends: cpu\ndata: ."))


def test_junk_is_ignored_and_masks_are_paired(tmp_path, demo):
    xrays = ["x/covid_19/images/a.PNG", "x/Non-COVID/images/a.png", "x/normal/b.png"]
    masks = ["x/covid_19/lung masks/a.png", "x/covid_19/infection masks/a.png"]
    junk = ["__MACOSX/x/normal/b.png", "x/normal/._b.png", "x/readme.png", "x/Lung_Opacity/c.png"]
    write_images(tmp_path, xrays + masks + junk)
    found = scan(tmp_path, demo.datasets["radiography"], demo.classes).set_index("label")
    assert found["file"].to_dict() == dict(
        zip(["covid", "pneumonia", "normal"], xrays, strict=True)
    )
    paired = found[["lung_mask", "infection_mask"]]
    assert paired.loc["covid"].tolist() == [str(tmp_path / mask) for mask in masks]
    assert paired.loc["pneumonia"].isna().all()


def test_only_one_of_covidqus_two_trees_is_read(tmp_path):
    trees = ["Lung Segmentation Data", "Infection Segmentation Data"]
    write_images(tmp_path, [f"{tree}/{tree}/Val/{xray}" for tree in trees for xray in XRAYS])
    for name, tree in zip(["paper", "cpu"], trees, strict=True):
        settings = load_profile(name)
        found = scan(tmp_path, settings.datasets["covidqu"], settings.classes)
        assert found["file"].str.startswith(tree).sum() == len(found) == len(XRAYS)
        assert set(found["split"]) == {"validation"}


def test_copies_share_a_group_and_a_patient(own):
    folder = own.data / "mostafiz"
    Image.fromarray(texture(8, 200)).save(folder / "Viral Pneumonia/person7_virus_1.jpeg")
    xrays = load_manifest(own, ["mostafiz"])
    copies = xrays[xrays.duplicated("group", keep=False)]
    assert copies["file"].str.split("/").str[1].tolist() == ["0.png", "person7_virus_1.jpeg"]
    assert copies["patient"].tolist() == ["person7_virus"] * 2


def test_a_changed_file_is_noticed(own):
    before = load_manifest(own, ["mostafiz"])
    write_images(own.data / "mostafiz", XRAYS[:1], first_seed=99)
    assert (load_manifest(own, ["mostafiz"])["id"] != before["id"]).sum() == 1


def test_faults_are_named(own):
    folder = own.data / "mostafiz"
    with pytest.raises(InputError, match="No such folder: .*covidqu"):
        load_manifest(own, ["covidqu"])
    (folder / "NORMAL/cut.png").write_bytes((folder / "NORMAL/0.png").read_bytes()[:200])
    (folder / "COVID-19/empty.jpg").touch()
    with pytest.raises(InputError, match=r"(?s)Cannot read 2 .*empty\.jpg.*cut\.png"):
        load_manifest(own, ["mostafiz"])
    (folder / "NORMAL").rename(folder / "Healthy")
    with pytest.raises(InputError, match="Healthy holds images but names no class"):
        load_manifest(own, ["mostafiz"])
    (folder / "Healthy").rename(own.data / "elsewhere")
    with pytest.raises(InputError, match="no images of the class 'normal'"):
        load_manifest(own, ["mostafiz"])


def test_the_cleaning_rules_at_their_limits(tmp_path, demo):
    cases = [(9, 25), (9, 26), (10, 90), (241, 15), (241, 16), (240, 90)]  # level, share of pixels
    images = [np.where(np.arange(100) < n, v, 128).astype("u1").reshape(10, 10) for v, n in cases]
    xrays = on_disk(tmp_path, images, ["covid"] * 6, folder="covidqu")
    both = pd.concat([xrays, xrays.assign(folder="mostafiz")], ignore_index=True)
    cells = nbformat.read(*find_notebooks(["01"]), 4).cells
    (cell,) = (cell.source for cell in cells if "rules = method.cleaning" in cell.source)
    exec(cell, made := {"np": np, "survey": survey, "found": both, "method": demo.ensemble})
    assert made["rejected"]["verdict"].to_dict() == {1: "too dark", 4: "too bright"}
    assert len(made["xrays"]) == 10


@pytest.mark.parametrize(
    "xray, mask",
    [
        ("images/a/1.png", "masks/a/1.png"),
        ("a/1.png", "a/1_mask.png"),
        ("a/1.jpg", "a/Masks/1.png"),
    ],
)
def test_other_places_for_masks(tmp_path, xray, mask):
    write_images(tmp_path, [xray, mask])
    found = scan(tmp_path, Dataset(title="own"), {"a": []})
    assert found[["file", "lung_mask"]].to_numpy().tolist() == [[xray, str(tmp_path / mask)]]


@pytest.mark.parametrize("marks", [(1, 1), (1, 2), (255, 255), (128, 255)])
def test_a_mask_may_mark_each_lung_with_its_own_number(tmp_path, marks):
    Image.fromarray(np.array([[marks[0], 0, marks[1]]], np.uint8)).save(tmp_path / "mask.png")
    assert read_mask(tmp_path / "mask.png", (1, 3)).tolist() == [[True, False, True]]


def test_a_forbidden_folder_is_listed_as_unreadable(tmp_path, monkeypatch, empty_cache):
    write_images(tmp_path / "mine", [*XRAYS, "NORMAL/locked/a.png", "lost+found/a.png"])
    text = "extends: cpu\ndatasets: {mine: {title: Mine, folder: mine}}"
    settings, scandir = load_profile(profile(tmp_path, text)), os.scandir

    def refusing(path):  # root may read any folder, whatever its mode
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert len(load_manifest(settings, ["mine"])) == len(XRAYS)
    (row,) = unreadable(settings, ["mine"]).itertuples()
    assert (row.file, row.reason) == ("NORMAL/locked", "a folder that cannot be read")
