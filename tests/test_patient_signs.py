"""Patients that are few, that lie in two classes, or that two signs dispute."""

import pandas as pd
import pytest
from makers import own_settings, write_dicom, write_images
from test_reading import CLASSES, counts, read, touch, write_sheet

from helpers.cli.main import main
from helpers.data.patients import join_patients
from helpers.errors import InputError
from helpers.own_data import summary

NAMES = ["adams", "baker", "clark", "davis", "evans", "ford", "green", "hill"]


def lay_out(root, layout, patients, visits):
    """Each file's patient. `label` goes by the patient, and `turn` by the visit."""
    files = {
        layout.format(
            label=CLASSES[p % 2],
            turn=CLASSES[v % 2],
            p=p,
            v=v,
            n=p * visits + v,
            mrn=4100000 + 7919 * p,
            name=NAMES[p % 8],
        ): p
        for p in range(patients)
        for v in range(visits)
    }
    touch(root, files)
    return files


def assert_grouped(root, truth, **options):
    xrays = read(root, **options).xrays
    found = join_patients(xrays["patient_names"]).fillna(xrays["file"])
    assert found.factorize()[0].tolist() == xrays["file"].map(truth).factorize()[0].tolist()


@pytest.mark.parametrize(
    "layout, patients, visits",
    [
        ("{turn}/{mrn}.png", 12, 2),
        ("{turn}/patient{p}.png", 12, 2),
        ("{label}/patient{p}_{v}.png", 4, 15),
        ("{label}/p{p}_day{v}.png", 6, 15),
        ("{label}/day{v}_patient{p}.png", 12, 6),
        ("{label}/p{p}/I{v}000000.png", 24, 6),
    ],
)
def test_patients_are_found(tmp_path, layout, patients, visits):
    assert_grouped(tmp_path, lay_out(tmp_path, layout, patients, visits))


@pytest.mark.parametrize(
    "layout, patients, visits, column",
    [
        ("{label}/p{p}/{n}.png", 3, 15, "folder2"),
        ("{label}/{name}/{n}.png", 4, 6, "folder2"),
        ("{label}/{mrn}_{v}.png", 4, 15, "name1"),
        ("{name}/{turn}/{n}.png", 8, 12, "folder1"),
        ("{label}/day{v}_p{p}.png", 12, 6, "name2"),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(tmp_path, layout, patients, visits, column):
    files = lay_out(tmp_path, layout, patients, visits)
    with pytest.raises(InputError, match=f"--patient-column '?{column}"):
        read(tmp_path)
    assert_grouped(tmp_path, files, patient_column=column)


def test_folds_are_not_called_patients(tmp_path):
    lay_out(tmp_path, "fold{p}/{turn}/{n}.png", 5, 12)
    with pytest.raises(InputError, match="--ignore folder1"):
        read(tmp_path)
    assert not read(tmp_path, ignore="folder1").xrays["patient_names"].any()


def test_a_counter_in_a_few_names_raises_no_question(tmp_path):
    touch(tmp_path, [f"normal/scan{n}.png" for n in range(30)])
    touch(tmp_path, [f"tb/case-{n}-000{1 + n % 2}-front-view.png" for n in range(30)])
    assert counts(read(tmp_path).xrays) == {"normal": 30, "tb": 30}


@pytest.mark.parametrize("first, stem", [("{}", "{} (2)"), ("41{}23", "flipped_41{}23")])
def test_a_first_xray_may_bear_the_id_alone(tmp_path, first, stem):
    files = {
        f"{CLASSES[p % 2]}/{name.format(p)}.png": p for p in range(10, 22) for name in (first, stem)
    }
    touch(tmp_path, files)
    assert_grouped(tmp_path, files)


@pytest.mark.parametrize(
    "heading, owners, cases",
    [
        ("who", [n // 15 for n in range(60)], False),
        ("NHS number", [0, 0, 1, 1, *range(2, 58)], False),
        ("person_id", [n // 4 for n in range(60)], True),
    ],
)
def test_a_column_that_joins_more_xrays_is_asked_about(tmp_path, heading, owners, cases):
    touch(tmp_path, files := {f"{n}.png": p for n, p in enumerate(owners)})
    rows = [f"{n}.png,{CLASSES[p % 2]},x{p}" + f",c{n // 2}" * cases for n, p in enumerate(owners)]
    write_sheet(tmp_path / "labels.csv", f"file,label,{heading}" + ",case_id" * cases, rows)
    with pytest.raises(InputError, match=f"--patient-column '{heading}'"):
        read(tmp_path)
    assert_grouped(tmp_path, files, patient_column=heading)


def test_a_name_stands_in_for_an_empty_dicom_id(tmp_path):
    files = {f"{CLASSES[n // 2 % 2]}/{n}.dcm": n // 2 for n in range(8)}
    for seed, (file, p) in enumerate(files.items()):
        write_dicom(tmp_path / file, seed, PatientID="", PatientName=NAMES[p])
    assert_grouped(tmp_path, files)


def test_a_sheet_may_label_a_few_ids_from_inside_the_names(tmp_path):
    lay_out(tmp_path, "cxr_{mrn}_{v}.png", 4, 3)
    rows = [f"{4100000 + 7919 * p},{CLASSES[p % 2]}" for p in range(4)]
    write_sheet(tmp_path / "labels.csv", "patient,label", rows)
    assert counts(read(tmp_path).xrays) == {"normal": 6, "tb": 6}


def test_ids_are_no_classes_and_small_classes_no_patients(tmp_path):
    assert_grouped(tmp_path / "tb", lay_out(tmp_path / "tb", "{mrn}/{n}.png", 8, 12))
    classes = ["normal", "tb", "mass", "nodule", "edema", "hernia"]
    touch(tmp_path / "six", [f"{label}/{n}.png" for label in classes for n in range(6)])
    assert counts(read(tmp_path / "six").xrays) == dict.fromkeys(classes, 6)


def test_a_column_of_diagnoses_under_any_heading_is_asked_about(tmp_path):
    touch(tmp_path, [f"{n}.png" for n in range(12)])
    rows = [f"{n}.png;{CLASSES[n % 2]};{'MW'[n // 6]}" for n in range(12)]
    write_sheet(tmp_path / "labels.csv", "Datei;Befund;Geschlecht", rows)
    with pytest.raises(InputError, match="--label-column 'Befund'"):
        read(tmp_path)


def test_the_summary_shows_no_patients_folder(tmp_path):
    write_images(tmp_path, [f"{CLASSES[n % 2]}/A{n}/41{n // 2}23/1.png" for n in range(6)])
    said = summary(own_settings(tmp_path)).replace(str(tmp_path), "")
    assert "'folder3'" in said and "41023" not in said


def test_sorting_a_described_sheet_keeps_the_class_to_detect(tmp_path):
    write_images(tmp_path / "scans", [f"{CLASSES[n % 2]}/{n}.png" for n in range(6)])
    main(["describe", str(tmp_path / "scans"), "--csv", str(sheet := tmp_path / "sheet.csv")])
    pd.read_csv(sheet).sort_values("label").to_csv(sheet, index=False)
    assert [*own_settings(sheet).classes] == ["tb", "normal"]
