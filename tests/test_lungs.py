"""The lung model's parts, on drawn images. The shipped model's accuracy needs real X-rays."""

import os
import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import pearsonr
from skimage.data import camera
from sklearn.metrics import f1_score, roc_auc_score

import helpers
from helpers import lungs, scores
from helpers.cache import fingerprint
from helpers.cli.main import main
from helpers.data import draw, leaks
from helpers.data.manifest import identify
from helpers.errors import InputError
from helpers.images import augmented, load_pixels, read_xray
from helpers.images.augmentation import posed
from helpers.images.pixels import read_mask
from helpers.lungs import regions
from helpers.lungs.mask_files import plan_masks, write_masks
from helpers.lungs.storage import SHIPPED, load_lung_model
from helpers.phantoms import drawing
from helpers.settings import load_profile
from helpers.sources.tree import walk
from helpers.stronger import uploads

REAL = os.environ.get("CXR_REPRO_XRAYS")
real = pytest.mark.skipif(not REAL, reason="set CXR_REPRO_XRAYS to a folder of the outside sets")


def two_lungs():
    """Maps in which only the top third of the patient's right lung is opaque."""
    maps = np.zeros((64, 64, 2), np.uint8)
    maps[8:56, 8:24, 0] = maps[8:56, 40:56, 0] = maps[8:24, 8:24, 1] = 255
    maps[60, 32] = 255  # a speck
    return maps


def test_shares_go_by_the_patients_sides_and_leave_out_specks():
    assert regions.whole_share(two_lungs()) == pytest.approx(1 / 6)
    shares = regions.regional_shares(two_lungs())
    assert {name: share for name, share in shares.items() if share} == pytest.approx(
        {"right lung": 1 / 3, "zone A": 1}
    )
    assert regions.regional_shares(two_lungs()[::-1, ::-1])["zone F"] == 1


def test_lungs_that_touch_are_parted_and_no_lungs_have_no_share():
    (joined := two_lungs())[40, 8:56, 0] = 255
    assert regions.regional_shares(joined)["zone A"] == 1
    assert regions.regional_shares(joined)["left lung"] == 0
    nothing = np.zeros((8, 8, 2), np.uint8)
    assert np.isnan(
        [regions.whole_share(nothing), *regions.regional_shares(nothing).values()]
    ).all()


@given(st.integers(64, 300), st.integers(64, 300))
def test_masks_fit_any_shape(height, width):
    lung, opaque = regions.masks(two_lungs(), (height, width))
    assert lung.shape == (height, width) and lung.dtype == bool and not (opaque & ~lung).any()
    assert lung.mean() == pytest.approx(2 * 48 * 16 / 64**2, abs=0.03)


def test_an_augmented_xray_and_its_mask_move_together(tmp_path):
    Image.fromarray(mask := two_lungs()[..., 0]).save(path := tmp_path / "a.png")
    xrays = pd.DataFrame({"path": [str(path)], "id": identify([str(path)])})
    for seed in range(5):
        moved = augmented(xrays, 1, seed)[1:]
        bright, marked = load_pixels(moved, 64)[0] > 120, posed(mask, moved.iloc[0]) > 127
        assert f1_score(bright.ravel(), marked.ravel()) > 0.97
        assert f1_score(bright.ravel(), mask.ravel() > 0) < 0.95


@given(st.integers(0, 99))
def test_scores_equal_their_references(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.integers(9, size=(40, 2)), columns=["a", "b"])
    rows = rows.assign(cluster=np.arange(40) // 2, label=["ill", "well"] * 20)
    areas = [roc_auc_score(rows["label"] == "ill", rows[column]) for column in "ab"]
    assert scores.auc_lost(rows, "ill", "a", "b").ours == pytest.approx(areas[0] - areas[1])
    assert scores.correlation(rows, "a", "b").ours == pytest.approx(pearsonr(rows.a, rows.b)[0])
    ours, drawn = random.random((2, 40, 30)) < 0.4
    rows = rows.assign(shared=2 * (ours & drawn).sum(1), total=ours.sum(1) + drawn.sum(1))
    assert scores.pooled_dice(rows).ours == pytest.approx(f1_score(drawn.ravel(), ours.ravel()))


def test_repeating_a_patients_xray_narrows_no_interval():
    rows = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["a", "b"])
    rows["cluster"] = rows.index
    once, often = (scores.correlation(pd.concat([rows] * n), "a", "b") for n in (1, 5))
    assert once[:3] == pytest.approx(often[:3])


def test_a_profile_without_the_outside_sets_says_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match=r"siim/labels\.csv, shenzhen"):
        lungs.load_sets(load_profile("cpu", tmp_path))


def test_the_shipped_model_is_small_credited_and_saved_as_it_was_loaded(tmp_path):
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 2_000_000
    assert "COVID-QU-Ex" in (SHIPPED / "LICENSE.md").read_text()
    model = lungs.shipped_model()
    assert "phantom" not in model.trained_on
    lungs.save_lung_model(model, tmp_path)
    assert fingerprint(load_lung_model(tmp_path)) == fingerprint(model)
    (tmp_path / "lungs.safetensors").write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        load_lung_model(tmp_path)


def test_predict_needs_no_model_and_declines_what_is_no_xray(tmp_path, capsys):
    Image.fromarray(camera()).save(tmp_path / "photo.png")
    Image.new("L", (99, 99)).save(tmp_path / "blank.png")
    main(["predict", str(tmp_path)])
    said = capsys.readouterr()
    assert said.out.splitlines()[0].endswith("path,label,p_clear,p_opacity,opacity_share,note")
    assert "lung model, trained on" in said.err and "2 unlike the training X-rays" in said.err
    for unfit in (camera(), camera() / 255):
        with pytest.raises(ValueError, match=r"declines|uint8"):
            helpers.opacity_share(unfit)


def test_saved_masks_pair_with_their_xrays_and_replace_none(tmp_path):
    image = Image.fromarray(drawing.draw("covid", 0).image).resize((150, 130))
    for name in ("ill/images/a.1.png", "well/a.1.png"):
        (tmp_path / name).parent.mkdir(parents=True)
        image.save(tmp_path / name)
    for path, files in plan_masks([tmp_path], tmp_path).items():
        write_masks(lungs.shipped_model(), path, files)
    listing = walk(tmp_path)
    paired = [path for paths in listing.paired_masks().values() for path in paths]
    assert len(listing.xrays) == 2 and len(set(paired)) == 4
    assert {read_xray(path).shape for path in paired} == {(130, 150)}
    with pytest.raises(InputError, match="holds masks already"):
        plan_masks([tmp_path], tmp_path)
    with pytest.raises(InputError, match="would share the mask"):
        plan_masks([xray.path for xray in listing.xrays], tmp_path / "new")


def test_the_upload_panel_shows_progress_and_recovers_from_an_interrupt(monkeypatch):
    panel, seen = uploads.upload_panel(lungs.shipped_model(), heatmaps=True), []
    (button, drawing, again), page = panel.children[0].children, panel.children[1]

    def interrupted(*_):
        seen.append(page.value)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(uploads, "predict_files", interrupted)
        file = {"name": "<a>" * 99, "type": "", "size": 8, "last_modified": datetime.now()}
        button.value = (file | {"content": memoryview(b"no image")},)
    assert drawing.value and "0 of 1 files" in seen[0] and "interrupted" in page.value
    again.click()
    assert "1 unreadable" in page.value and "lung model, trained on" in page.value
    assert "<a>" not in page.value and again.layout.display == "none"


def test_the_demos_outside_sets_are_new_phantoms_and_say_so(demo):
    xrays = lungs.load_sets(demo)
    home, outside = xrays[xrays["folder"] == "covidqu"], xrays[xrays["folder"] != "covidqu"]
    assert set(outside["folder"]) == {"siim", "shenzhen", "brixia"}
    assert not leaks(outside, home).any() and xrays["dataset"].str.endswith("(phantoms)").all()


@real
def test_the_shipped_model_outlines_shenzhens_lungs():
    dice = []
    for path in sorted(Path(REAL, "shenzhen/normal/images").iterdir())[:20]:
        ours = helpers.segment_lungs(image := read_xray(path))
        drawn = read_mask(path.parents[1] / "lung masks" / f"{path.stem}.png", image.shape)
        dice.append(f1_score(drawn.ravel(), ours.ravel()))
        assert len(helpers.opacity_by_region(image)) == 8
        for unfit in (np.rot90(image), image[len(image) // 2 :]):
            with pytest.raises(ValueError, match="declines"):
                helpers.segment_lungs(unfit)
    assert np.mean(dice) > 0.93


@real
def test_predict_tells_siims_typical_xrays_from_its_negative_ones(tmp_path):
    sheet = pd.read_csv(Path(REAL, "siim/labels.csv"))
    sheet = sheet.query("split == 'val' and label in ['typical', 'negative']")
    sheet = draw(sheet.assign(id=sheet["file"]), 15, 0).sort_values("file")
    (folder := tmp_path / "xrays").mkdir()
    for file in sheet["file"]:
        shutil.copy(Path(REAL, "siim", file), folder)
    csv, heatmaps, masks = (str(tmp_path / name) for name in ("a.csv", "heat", "masks"))
    main(["predict", str(folder), "--csv", csv, "--heatmaps", heatmaps, "--masks", masks])
    table = pd.read_csv(csv)
    assert roc_auc_score(sheet["label"] == "typical", table["opacity_share"].fillna(0)) > 0.8
    assert set(table["label"].dropna()) == {"clear", "opacity"}
    assert len(os.listdir(heatmaps)) == len(os.listdir(f"{masks}/lung masks")) >= 27
    first = table.dropna(subset="label").iloc[0]
    share = helpers.opacity_share(read_xray(first["path"]))
    assert share == pytest.approx(first["opacity_share"], abs=1e-3)
