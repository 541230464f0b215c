"""`cxr-repro evaluate`, and the records that `train` keeps for it."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import profile, write_images
from sklearn import metrics as reference

from helpers.cli.main import main
from helpers.errors import InputError
from helpers.evaluation.classes import match_classes
from helpers.evaluation.threshold import youden
from helpers.scores.sites import site_warning

SMALL = (
    "extends: demo\nstronger: {encoder: {size: 28, blocks: 1}, heads: {fewest_steps: 1, epochs: 1}}"
)
MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """40 X-rays of 20 patients. The north has most of the TB."""
    root, n = tmp_path_factory.mktemp("clinic"), np.arange(40)
    sheet = pd.DataFrame({"file": [f"x{k}y.png" for k in n], "patient": 100 + n // 2})
    sheet["label"] = np.where((n < 18) | (n > 37), "TB", "Normal")
    sheet["site"], sheet["age"] = np.where(n < 20, "north", "south"), 20 + n * 7 % 40
    sheet["sex"] = np.resize(["F", "f", "M", "m", "", MARKUP, "M", "F"], 40)
    write_images(root / "scans", sheet["file"])
    sheet.to_csv(root / "scans/labels.csv", index=False)
    sheet["p_tb"] = (np.random.default_rng(0).random(40) * 0.7 + 0.3 * (n < 18)).round(3)
    return root / "scans", sheet.assign(path=sheet["file"], p_normal=1 - sheet["p_tb"])


@pytest.fixture
def evaluate(clinic, tmp_path):
    def run(*options, table=None, source=clinic[0], out=tmp_path / "out", **form):
        table = clinic[1][["path", "p_normal", "p_tb"]] if table is None else table
        table.to_csv(tmp_path / "theirs.csv", index=False, **form)
        answers = [] if "--model" in options else ["--predictions", tmp_path / "theirs.csv"]
        main([*map(str, ["evaluate", source, "--out", out, *answers, *options])])
        scores = pd.read_csv(out / "scores.csv").query("scoring != 'with leakage'")
        return scores.set_index(["by", "group", "class", "metric"]).sort_index()

    return run


def test_scores_equal_scikit_learns_in_every_group(evaluate, clinic, tmp_path, capsys):
    scores, sheet = evaluate("--by", "Sex", "age=30,50", "--threshold", 0.4), clinic[1]
    groups = {
        ("all", "all"): sheet,
        ("site", "south"): sheet.query("site == 'south'"),
        ("Sex", "F"): sheet.query("sex in ['F', 'f']"),
        ("age", "30 to under 50"): sheet.query("30 <= age < 50"),
    }
    for key, rows in groups.items():
        ill, said, ours = rows["label"] == "TB", rows["p_tb"] >= 0.4, scores.loc[key]["ours"]
        expected = {
            ("all", "accuracy"): reference.accuracy_score(ill, said),
            ("all", "balanced accuracy"): reference.balanced_accuracy_score(ill, said),
            ("all", "largest class"): max(ill.mean(), 1 - ill.mean()),
            ("all", "brier"): 2 * reference.brier_score_loss(ill, rows["p_tb"]),
            ("TB", "auc"): reference.roc_auc_score(ill, rows["p_tb"]),
            ("TB", "specificity"): reference.recall_score(~ill, ~said),
        }
        assert ours[[*expected]].to_dict() == pytest.approx(expected, abs=1e-5)
    page, said = (tmp_path / "out/report.html").read_text(), capsys.readouterr().out
    assert "On 40 X-rays of 20 patients" in said and "site alone gives an AUC of 0.90" in said
    assert MARKUP not in page and "&lt;img src=x&gt;" in page and "not given" in page


def test_predictions_as_a_spreadsheet_saves_them_score_the_same(evaluate, clinic, tmp_path):
    clean, sheet = evaluate(), clinic[1][::-1]
    paths = "C:\\data\\scans\\" + sheet["file"].str.upper()
    theirs = pd.DataFrame({"Image": paths, "label": "TB", "P_TB": sheet["p_tb"]})
    pd.testing.assert_frame_equal(evaluate(table=theirs, sep=";", decimal=","), clean)
    pd.testing.assert_frame_equal(evaluate(table=pd.read_csv(tmp_path / "out/answers.csv")), clean)


def test_predictions_among_the_xrays_are_never_taken_for_labels(tmp_path):
    write_images(scans := tmp_path / "scans", ["tb/1.png", "normal/1.png"])
    rows = [f"{scans}/{name}/1.png,tb,0.9,0.1," for name in ("tb", "normal")]
    (sheet := scans / "p.csv").write_text("\n".join(["path,label,p_tb,p_normal,note", *rows]))
    options = ["--predictions", str(sheet), "--out", str(tmp_path / "out")]
    main(["evaluate", str(scans), *options])
    assert pd.read_csv(tmp_path / "out/scores.csv")["ours"][0] == 0.5
    with pytest.raises(SystemExit, match="are a model's"):
        main(["evaluate", str(sheet), *options])


def test_refusals_and_missing_rows_are_counted(evaluate, clinic, capsys):
    table = clinic[1][["path", "p_tb"]][:-2].assign(note="too dark")
    table.loc[:4, "p_tb"] = np.nan
    scores = evaluate(table=table).loc["all", "all", "all"]
    assert scores.loc["refused", ["ours", "n"]].tolist() == pytest.approx([5 / 38, 38], abs=1e-5)
    right = scores["ours"] * scores["n"]
    assert right["accuracy"] == pytest.approx(right["accuracy, refusals wrong"], abs=1e-3)
    assert "not in the predictions: 2 of 40" in capsys.readouterr().out
    nothing = evaluate(table=table.assign(p_tb=np.nan))
    assert "accuracy" not in nothing.index.unique("metric")


def test_one_class_has_a_specificity_and_no_auc(evaluate, clinic):
    scores = evaluate("--keep", "label=normal").loc["all", "all", "tb"]["ours"]
    healthy = clinic[1].query("label == 'Normal'")
    assert scores["specificity"] == pytest.approx((healthy["p_tb"] < 0.5).mean())
    assert scores[["auc", "sensitivity", "precision"]].isna().all()


def test_copies_and_patients_in_training_are_left_out(evaluate, clinic, tmp_path):
    write_images(old := tmp_path / "old", ["b.png", "c.png"], 500)
    shutil.copy(clinic[0] / "x0y.png", old / "a.png")
    (old / "labels.csv").write_text("file,label,patient\na.png,tb,1\nb.png,tb,105\nc.png,normal,2")
    for extra, leaked in ([], [0, 1, 10, 11]), (["--distinct-patients"], [0, 1]):
        scores = evaluate("--trained-on", old, *extra)
        found = pd.read_csv(tmp_path / "out/answers.csv").dropna(subset="leak")
        assert {path.rpartition("/")[2] for path in found["path"]} == {f"x{k}y.png" for k in leaked}
        assert scores["n"]["all", "all", "all", "accuracy"] == 40 - len(leaked)


def test_a_threshold_comes_from_other_xrays(evaluate, tmp_path, capsys):
    evaluate("--keep", "site=north", out=tmp_path / "validation")
    chosen = ["--threshold", tmp_path / "validation/answers.csv"]
    evaluate("--keep", "site=south", *chosen)
    assert "chosen on 20 validation X-rays" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="20 of the X-rays .* are being scored"):
        evaluate(*chosen)


@given(st.integers(0, 999))
def test_the_threshold_is_the_best_point_of_scikit_learns_curve(seed):
    ill = np.arange(30) < 10
    scores = (np.random.default_rng(seed).random(30) + ill / 2).round(1)
    false, true, _ = reference.roc_curve(ill, scores)
    said = scores >= youden(ill, scores)
    assert said[ill].mean() - said[~ill].mean() == pytest.approx((true - false).max())


@pytest.mark.parametrize(
    "classes, labels, match, expected",
    [
        ("covid pneumonia normal", "COVID-19 Normal", {}, "COVID-19 pneumonia Normal"),
        ("covid pneumonia normal", "covid no_covid", {}, "covid no_covid no_covid"),
        ("covid pneumonia normal", "no_covid", {}, "covid no_covid no_covid"),
        ("tb no_tb", "tb healthy", {}, "tb healthy"),
        ("covid pneumonia normal", "ill normal", {"ill": ["*"]}, "ill ill normal"),
        ("clear opacity", "tb well", {"tb": ["opacity"], "well": ["clear"]}, "well tb"),
    ],
)
def test_classes_are_matched_with_labels(classes, labels, match, expected):
    assert [*match_classes(classes.split(), labels.split(), match).values()] == expected.split()


def test_classes_that_differ_are_refused_with_the_option_that_settles_it():
    with pytest.raises(InputError, match="--merge opacity=covid,tb --merge clear=normal"):
        match_classes(["clear", "opacity"], ["covid", "tb", "normal"], {})


@pytest.mark.parametrize(
    "options, change, message",
    [
        ([], {"p_tb": 3.2}, "row 2: p_tb is '3.2', not a probability"),
        ([], {"p_tb": 0.0}, "add up to"),
        ([], {"path": "x1y.png"}, "rows 2 and 3 disagree"),
        ([], {"path": "other.png"}, "and no X-ray"),
        (["--by", "gender"], {}, "no column 'gender'"),
        (["--by", "age=old"], {}, "after = come numbers"),
        (["--threshold", "50"], {}, "from 0 to 1"),
        (["--threshold", "validation"], {}, "needs a model from `train`"),
    ],
)
def test_a_slip_is_named(evaluate, clinic, options, change, message):
    with pytest.raises(SystemExit, match=message):
        evaluate(*options, table=clinic[1][["path", "p_tb", "p_normal"]].assign(**change))


def test_only_an_earlier_evaluation_is_replaced(evaluate, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(SystemExit, match="not an earlier evaluation's"):
        evaluate(out=tmp_path)


def test_small_sites_that_differ_by_chance_raise_no_alarm():
    labels = np.random.default_rng(0).choice(["tb", "normal"], (20, 90))
    xrays = pd.DataFrame({"dataset": np.arange(90) // 3, "cluster": range(90)})
    assert sum(bool(site_warning(xrays.assign(label=own), ["tb"])) for own in labels) <= 1


def test_a_trained_model_is_evaluated_without_what_it_learned(evaluate, clinic, tmp_path, capsys):
    small, model = ["--profile", str(profile(tmp_path, SMALL))], tmp_path / "model"
    main(["train", str(clinic[0]), "--model", str(model), "--whole-image", *small])
    said = capsys.readouterr().out.partition("Each site")[2]
    assert "north" in said and "south" in said and "The site predicts the class" in said
    assert not any(b"y.png" in path.read_bytes() for path in model.iterdir())
    split, validation, test = (
        pd.read_csv(tmp_path / f"model-records/{name}.csv")
        for name in ("split", "validation", "test")
    )
    assert {*test["path"]} == {*split.query("split == 'test'")["file"]}
    assert {*validation["path"]} == {*split["file"]} - {*test["path"]}

    evaluate("--model", model, "--threshold", "validation")
    assert f"chosen on {len(validation)} validation X-rays" in capsys.readouterr().out
    answers = pd.read_csv(tmp_path / "out/answers.csv", index_col="path")
    assert {*answers.index[answers["leak"].isna()]} == {*test["path"]}
    ours = answers.loc[test["path"], "p_TB"].dropna()
    assert len(ours) and np.allclose(ours, test.set_index("path")["p_tb"][ours.index], atol=1e-3)
