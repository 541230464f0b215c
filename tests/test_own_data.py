import os
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import manifest, own_settings, own_xrays, profile, texture, write_dicom, write_images

from helpers.cli.main import main
from helpers.data.manifest import inspect_files, load_manifest, unreadable
from helpers.data.splits import leaks, split_together
from helpers.errors import InputError
from helpers.images import pixels
from helpers.own_data import complete
from helpers.scores.sheets import list_unreadable
from helpers.settings import profiles
from helpers.settings.data import Split
from helpers.settings.profiles import own_profile

CLASSES = ["Clear", "TB", "edema", "No finding"]


def load_profile(path):
    return complete(profiles.load_profile(path))


def write_sheet(folder, sites):
    """`sites` gives each one's classes and its X-rays of each. Two X-rays share a patient."""
    rows = [
        (f"images/{site} {label} {n}.png", label, f"{site}{label}{n // 2}", site)
        for site, (labels, count) in sites.items()
        for label in labels
        for n in range(count)
    ]
    table = pd.DataFrame(rows, columns=["file", "label", "patient", "site"])
    write_images(folder, table["file"])
    table.to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def everything(settings):
    return load_manifest(settings, settings.audit.datasets)


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    spec = {"N": (CLASSES, 60), "S": (CLASSES, 50), "W": (["TB"], 60), "T": (["edema"], 1)}
    return write_sheet(tmp_path_factory.mktemp("sites"), spec)


def test_each_protocol_gets_the_sites_that_can_serve(sites):
    settings = own_settings(sites)
    assert list(settings.classes) == ["edema", "tb", "clear", "no finding"]
    assert settings.audit.examined == list(settings.datasets) == ["N", "S", "T", "W"]
    assert settings.ensemble.datasets == ["N", "S"] and not settings.phantoms
    assert [level.source for level in settings.multilevel.levels] == ["N", "outliers", "S", "W"]
    assert len(settings.multilevel.rounds) == 5
    assert settings.ensemble.cleaning.datasets == ["N"] and complete(settings) is settings


def test_what_the_user_sets_wins(sites, tmp_path):
    text = f"""
        extends: cpu
        xrays: {sites}
        classes: {{ill: [tb, edema], well: [clear, no finding]}}
        split: {{test: 0.4}}
        multilevel: {{base: S, rounds: [{{Level 3: 0.1}}]}}
        audit: {{datasets: [W]}}
    """
    settings = load_profile(profile(tmp_path, text))
    assert list(settings.classes) == ["ill", "well"] and settings.datasets["T"].split.test == 0.4
    assert [level.source for level in settings.multilevel.levels] == ["S", "outliers", "N", "W"]
    assert settings.multilevel.rounds == [{"Level 3": 0.1}] and settings.audit.examined == ["W"]
    for old, new, message in [
        (", edema", "", "the label 'edema' of .* names no class"),
        ("base: S", "base: Z", "'Z' is not one of the datasets"),
    ]:
        with pytest.raises(InputError, match=message):
            load_profile(profile(tmp_path, text.replace(old, new)))


def test_sites_with_a_class_each_are_pooled(tmp_path):
    write_sheet(tmp_path, {"N": (["TB"], 50), "S": (["Clear"], 50)})
    settings = own_settings(tmp_path)
    assert settings.ensemble.datasets == ["all sites"] and settings.audit.datasets == ["N", "S"]
    pooled = load_manifest(settings, ["all sites"])
    assert pooled["split"].tolist() == everything(settings)["split"].tolist()


def test_class_folders_beat_a_sheet_that_repeats_them(tmp_path):
    write_images(tmp_path, ["COVID-19/1.png", "Normal/2.png", "Viral Pneumonia/3.png"])
    (tmp_path / "some.csv").write_text("file,label\n2.png,normal")
    assert list(own_settings(tmp_path).classes) == ["covid", "viral pneumonia", "normal"]
    with pytest.raises(InputError, match="the one class 'normal'"):
        complete(own_profile([tmp_path / "some.csv"]))


def test_a_given_split_is_kept_and_gains_validation(tmp_path):
    names = [f"{s}/{c}/{n}.png" for s in ("train", "test") for c in "ab" for n in range(20)]
    write_images(tmp_path, names)
    xrays = own_xrays(tmp_path)
    assert (xrays["split"] == "test").equals(xrays["file"].str.startswith("test"))
    assert set(xrays["split"]) == {"train", "validation", "test"}


def test_a_sheet_may_hold_out_one_site(tmp_path):
    write_images(tmp_path, ["1.png", "2.png"])
    (tmp_path / "labels.csv").write_text("file,label,site,split\n1,a,N,\n2,b,S,Test")
    datasets = own_settings(tmp_path).datasets
    assert [datasets[site].split.method for site in "NS"] == ["grouped", "folders"]


def test_added_files_and_the_choice_of_sites_move_nothing(tmp_path):
    north, south = tmp_path / "north", tmp_path / "south"
    write_images(north, [f"{c}/p{c}{n}/1.png" for c in "ab" for n in range(15)])
    before = own_xrays(north)
    write_images(north, [f"a/new{n}.png" for n in range(9)], first_seed=100)
    (south / "a").mkdir(parents=True)
    for number, path in enumerate(before["path"]):
        shutil.copy(path, south / f"a/{number}.png")
    settings = own_settings(north, south)
    for name in settings.audit.datasets:
        sides = load_manifest(settings, [name]).set_index("id")["split"]
        assert sides[before["id"]].tolist() == before["split"].tolist()


@given(
    st.lists(
        st.tuples(
            st.integers(0, 30), st.none() | st.sampled_from("abcdefgh"), st.sampled_from("NSX")
        ),
        min_size=1,
    )
)
def test_nothing_leaks_between_sites(rows):
    groups, patients, sites = map(list, zip(*rows, strict=True))
    xrays = manifest([len(rows), 0, 0], group=[*map(str, groups)], patient=patients, folder=sites)
    rules = {"N": Split(test=0.5), "S": Split(test=0.1), "X": Split(method="test")}
    tested = split_together(xrays, rules, 0) == "test"
    assert not leaks(xrays[tested], xrays[~tested]).any() and tested[xrays["folder"] == "X"].all()


def test_dicom_patients_stay_together_and_unnamed(tmp_path):
    for n in range(40):
        write_dicom(tmp_path / "ab"[n % 2] / f"study{n}/1.dcm", n, PatientID=f"Secret{n // 4}")
    xrays = own_xrays(tmp_path)
    patient = xrays["file"].str.extract(r"study(\d+)")[0].astype(int) // 4
    assert xrays.groupby(patient)["split"].nunique().max() == 1 < xrays["split"].nunique()
    assert xrays["patient"].nunique() == 10 and "secret" not in xrays.to_csv().lower()


def test_a_site_of_one_patient_keeps_that_patient(tmp_path):
    for n, name in enumerate(["north/a/1", "north/b/2", "north/b/3", "south/a/1", "south/a/2"]):
        write_dicom(tmp_path / name, n, PatientID="P1" if "/a/" in name else f"Q{n}")
    xrays = own_xrays(tmp_path / "north", tmp_path / "south")
    assert xrays["patient"].value_counts().tolist() == [3, 1, 1]


@pytest.mark.parametrize("ids", [["", ""], ["X1", "X1"], ["X1", "X2"], ["Anonymous", "000"]])
def test_an_anonymisers_id_is_no_patient(tmp_path, ids):
    for n in range(24):
        write_dicom(tmp_path / "ab"[n % 2] / f"{n}.dcm", n, PatientID=ids[n % 2])
    assert own_xrays(tmp_path)["patient"].isna().all()


def test_files_are_decoded_once_and_faults_are_rows(tmp_path, empty_cache, monkeypatch):
    write_images(tmp_path, ["good.png"])
    write_dicom(tmp_path / "odd.dcm", 1, WindowCenter=9999, WindowWidth=2)
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:200])
    paths = [str(tmp_path / name) for name in ("good.png", "odd.dcm", "cut.png", "gone.png", "")]
    files = inspect_files(paths)
    assert files["problem"].str[:7].tolist() == ["", "", "damaged", "no such", "a folde"]
    monkeypatch.delattr(pixels, "read_xray")
    assert inspect_files(paths[:2]).equals(files[:2])
    assert (pixels.survey(files[:1])["thumbnail"][0] == texture(0)).all()


def test_unreadable_files_are_left_out_and_listed(tmp_path):
    write_images(scans := tmp_path / "scans", ["a/1.png", "=b/2.png"])
    for name in ("=b/empty.png", "a/1_mask.png", os.fsdecode(b"a/\xe9.png")):
        (scans / name).touch()
    settings = own_settings(scans)
    xrays, files = everything(settings), unreadable(settings, ["scans"])
    assert xrays["file"].tolist() == ["=b/2.png", "a/1.png"] and xrays["lung_mask"].isna().all()
    assert "3 unreadable files" in list_unreadable(files, tmp_path)
    assert (tmp_path / "unreadable.csv").read_text("utf-8").splitlines()[1:] == [
        "scans,'=b/empty.png,the file is empty",
        "scans,a/\ufffd.png,its name is not valid Unicode",
        "scans,a mask of a/1.png,the file is empty",
    ]
    assert list_unreadable(files[:0], tmp_path) == "" and not list(tmp_path.glob("*.csv"))


def test_a_sheet_without_its_images(tmp_path):
    (tmp_path / "labels.csv").write_text("file,label\n1.png,a\n2.png,b")
    with pytest.raises(InputError, match="No images in .*, where labels.csv lies"):
        own_settings(tmp_path / "labels.csv")


def test_no_run_writes_among_the_images(sites, monkeypatch):
    monkeypatch.setenv("CXR_REPRO_HOME", str(sites.parent / "images"))
    for source in (sites, sites.parent):
        with pytest.raises(InputError, match="holds X-rays"):
            own_settings(source)


def test_the_notebooks_run_on_one_data_set(tmp_path, monkeypatch):
    sheet = write_sheet(tmp_path / "scans", {"": (["TB", "Healthy"], 50)})
    (tmp_path / "scans/images/ TB 0.png").unlink()
    before = sorted(sheet.parent.rglob("*"))
    text = """
        extends: demo
        xrays: scans
        ensemble:
          networks: [mobilenetv2]
          keep: 2
          glcm: {size: 32, keep: 2}
          plain: {epochs: 1}
          scheduled: {epochs: 1}
          classifiers: {RF: {trees: 5}, ANN: {schedule: {epochs: 1}}}
    """
    monkeypatch.setenv("CXR_REPRO_HOME", str(tmp_path))
    main(["run", str(profile(tmp_path, text)), "--only", "01", "04", "05", "06"])
    results = tmp_path / "figures/mine/ensemble"
    counts = pd.read_csv(results / "table1.csv").query("`class` == 'all' and split == 'all'")
    assert counts["ours"].tolist() == [99, 99] and not (results / "table6.csv").exists()
    for name in ("table1", "table5", "table7", "figure11"):
        assert pd.read_csv(results / f"{name}.csv")["published"].isna().all()
    assert sorted(sheet.parent.rglob("*")) == before


XRAYS = [f"{label}/{n}.png" for label in ("tb", "normal") for n in range(10)]


def test_a_given_test_folder_is_never_trained_on(tmp_path):
    write_images(
        tmp_path, [f"{place}/{f}" for place in ("a", "ext/test", "b/train") for f in XRAYS]
    )
    settings = own_settings(tmp_path / "a", tmp_path / "ext")
    assert {*load_manifest(settings, ["ext"])["split"]} == {"test"}
    write_images(tmp_path, ["b/test/tb/1.png", "b/tb/stray.png"], 100)
    with pytest.raises(InputError, match="stray.png is given no split"):
        own_settings(tmp_path / "b")


def test_signed_classes_stay_apart_and_ignored_ones_are_no_class(tmp_path):
    write_images(tmp_path, [f"n/{label}/{n}.png" for label in (-1, 1, "unsure") for n in range(5)])
    text = "extends: demo\nxrays: n\ndatasets: {n: {ignore: [unsure]}}"
    xrays = load_manifest(load_profile(profile(tmp_path, text)), ["n"])
    assert xrays["label"].value_counts().to_dict() == {"-1": 5, "1": 5}


def test_a_sheet_without_splits_keeps_those_of_the_folders(tmp_path):
    write_images(tmp_path, names := [f"{split}/{f}" for split in ("train", "test") for f in XRAYS])
    rows = [f"{name},{name.split('/')[1]},{n}" for n, name in enumerate([*names, "gone/tb/1.png"])]
    (sheet := tmp_path / "labels.csv").write_text("\n".join(["file,label,patient", *rows]))
    xrays = own_xrays(tmp_path)
    assert xrays["patient"].nunique() == 40
    assert (xrays["split"] == "test").equals(xrays["file"].str.startswith("test"))
    write_images(tmp_path, ["gone/tb/1.png"], 100)
    with pytest.raises(InputError, match="gone/tb/1.png is given no split, unlike others"):
        own_settings(sheet)


@pytest.mark.parametrize(
    "above", ["", "PA/", "2021/", "batch1/PA/", "202{n}/{p}/", "2020-0{n}-{p}/"]
)
def test_a_patients_folder_counts_at_any_depth(tmp_path, above):
    place = "{label}/" + above + "p{p}/study{n}/1.png"
    scans = [place.format(label="ab"[p % 2], p=p, n=n) for p in range(12) for n in (1, 2)]
    write_images(tmp_path, scans)
    xrays = own_xrays(tmp_path)
    folders = xrays["file"].str.extract(r"/(p\d+)/")[0]
    assert xrays["patient"].factorize()[0].tolist() == folders.factorize()[0].tolist()


@pytest.mark.parametrize("place", ["study{n}", "north/201{p}", "201{p}"])
def test_a_year_or_a_studys_number_is_no_patient(tmp_path, place):
    places = [place.format(name=name, p=p, n=n) for p, name in enumerate("stuvwx") for n in (1, 2)]
    write_images(tmp_path, [f"{'ab'[at // 6]}/{place}/1.png" for at, place in enumerate(places)])
    assert own_xrays(tmp_path)["patient"].isna().all()


def test_many_numbers_like_years_are_patients(tmp_path):
    write_images(tmp_path, [f"{'ab'[p % 2]}/{p}/1.png" for p in range(2001, 2025)])
    assert own_xrays(tmp_path)["patient"].nunique() == 24


def test_a_class_may_have_kinds(tmp_path):
    write_images(tmp_path, ["sick/tb/1.png", "sick/covid/1.png", "fine/1.png"])
    assert list(own_settings(tmp_path).classes) == ["fine", "sick"]
    text = "extends: demo\nxrays: .\nclasses: {tb: [], covid: [], normal: [fine]}"
    xrays = everything(load_profile(profile(tmp_path, text)))
    assert xrays["label"].tolist() == ["normal", "covid", "tb"]


@pytest.mark.parametrize(
    "slip, message",
    [
        ("xrays: ~scans", "No such folder or label sheet: .*~scans"),
        ("xrays: scans\ndatasets: [scans]", "datasets: Input should be"),
        ("xrays: scans\ndatasets: {scans: {ignore: 3}}", "ignore: Input should be"),
    ],
)
def test_a_slip_beside_xrays_is_named(tmp_path, slip, message):
    write_images(tmp_path / "scans", XRAYS)
    with pytest.raises(InputError, match=message):
        load_profile(profile(tmp_path, f"extends: demo\n{slip}"))


def test_masks_thumbnails_and_other_tables_are_no_xrays(tmp_path):
    places = ["image/1.png", "masks_lung/1.png", "image/@eaDir/1.png/THUMB.jpg"]
    write_images(tmp_path, [f"{label}/{place}" for label in "ab" for place in places])
    (tmp_path / "export.xls").write_text("<html><table></table></html>")
    xrays = own_xrays(tmp_path)
    assert xrays["file"].tolist() == ["a/image/1.png", "b/image/1.png"]
    assert xrays["lung_mask"].notna().all()
