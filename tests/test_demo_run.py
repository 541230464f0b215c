"""The whole demo through the command, and its trained scores within tolerances."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from makers import made_by, profile

from helpers import fast
from helpers.cache import entries
from helpers.models import load_network
from helpers.places import home
from helpers.scores.metrics import accuracy


def run(*arguments):
    command = [sys.executable, "-c", "from helpers.cli.main import main; main()", "run"]
    return subprocess.run(
        [*command, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@pytest.fixture(scope="module")
def figures():
    printed = run()
    assert printed.index("cpu-redrawn") < printed.index("[1/") < printed.index("trained here")
    assert printed.endswith("figures/index.html\n")
    return home() / "figures" / "demo"


@pytest.mark.parametrize("paper, tables, pictures", [("ensemble", 7, 11), ("multilevel", 6, 10)])
def test_every_table_and_figure_of_the_paper_is_made(figures, paper, tables, pictures):
    made = {path.name for path in (figures / paper).rglob("*")}
    assert {f"table{n + 1}.csv" for n in range(tables)} <= made
    assert {f"figure{n + 1}.html" for n in range(pictures)} <= made
    record = (figures / paper / "run.json").read_text()
    assert {"settings", "data", "weights", "versions", "seconds"} <= set(json.loads(record))
    assert str(home()) not in record


def test_ensemble_scores(figures):
    table = pd.read_csv(figures / "ensemble/table5.csv").query("scoring == 'no leakage'")
    assert len(table) == 4 * 8 * 5 and table["published"].notna().all()
    scores = table.query("metric == 'accuracy'").groupby("features")["ours"].mean()
    assert scores.between(0.55, 0.97).all() and scores.nunique() > 4
    assert scores.filter(like="GLCM").item() == pytest.approx(0.88, abs=0.06)


def test_multilevel_scores(figures):
    table = pd.read_csv(figures / "multilevel/table2.csv").query("scoring == 'no leakage'")
    assert table["published"].notna().sum() == 4 * 4 * 5
    areas = table.query("metric == 'auc'").groupby("network")["ours"].mean().to_dict()
    assert 0.53 < areas.pop("AlexNet (from scratch)") < 0.8
    assert areas == pytest.approx(
        dict.fromkeys(["ResNet50", "MobileNetV2", "VGG16"], 0.85), abs=0.07
    )


def test_tables_follow_from_the_saved_predictions(figures):
    saved = pd.read_parquet(figures / "ensemble/predictions.parquet").query("experiment == 'heads'")
    again = accuracy(saved, ["dataset", "network", "regime"])
    table = pd.read_csv(figures / "ensemble/table4.csv")
    assert again["ours"].tolist() == pytest.approx(table["ours"].tolist(), abs=1e-6)


def test_every_round_is_scored_on_the_same_unseen_images(figures):
    saved = pd.read_parquet(figures / "multilevel/predictions.parquet").query("level == 'Level 4'")
    unseen = saved[~saved["seen"]].groupby(["network", "round"])["file"].agg(frozenset)
    assert len(unseen) == 20 and unseen.nunique() == 1
    assert len(unseen.iloc[0]) == saved["file"].nunique() // 2


def computed():
    """Every cached result but the run's own bookkeeping."""
    steps = (f for f in entries.locate().iterdir() if f.name not in ("saved", "ran", "clock"))
    return {path for folder in steps for path in folder.rglob("*")}


def test_a_changed_classifier_redoes_only_itself(figures, tmp_path):
    text = "extends: demo\nensemble: {classifiers: {LR: {C: 3}}}"
    before = computed()
    made_by("06", "cross-dataset", profile=profile(tmp_path, text))
    assert [path.parent.name for path in computed() - before] == ["_fit_estimator"] * 2


def test_a_second_run_computes_nothing(figures):
    tables, before = {path: path.read_bytes() for path in figures.rglob("*.csv")}, computed()
    run("--only", "03", "11")
    assert computed() == before
    assert {path: path.read_bytes() for path in tables} == tables


def test_the_kept_network_gives_the_last_rounds_predictions(figures):
    model, classes = load_network(home() / "runs/demo/models/mobilenetv2.keras")
    saved = pd.read_parquet(figures / "multilevel/predictions.parquet").query(
        "experiment == 'rounds' and network == 'MobileNetV2' and round == 'Round 5'"
        " and level == 'Level 2'"
    )
    chances = fast.predict(model, made_by("07", "levels")["Level 2"]).to_numpy()
    assert chances == pytest.approx(saved[[f"p_{name}" for name in classes]].to_numpy(), abs=1e-4)


def test_the_stronger_model_learns_and_refuses_strangers(figures):
    table = pd.read_csv(figures / "stronger/accuracy.csv").query("model == 'stronger model'")
    assert table["ours"].iloc[0] > 0.7 and table["published"].isna().all()
    flagged = pd.read_csv(figures / "stronger/flagged.csv").set_index("pictures")["ours"]
    assert flagged.iloc[0] < 0.1 and flagged[["photograph", "blank", "inverted"]].min() == 1


def test_the_demos_lung_model_learns_and_every_model_takes_the_outside_test(figures):
    dice = pd.read_csv(figures / "lungs/dice.csv").query("mask == 'lung'")
    assert dice["ours"].min() > 0.8 and dice["dataset"].str.endswith("(phantoms)").all()
    assert pd.read_csv(figures / "lungs/dice.csv").query("mask == 'infection'")["ours"].min() > 0.6
    models = pd.read_csv(figures / "lungs/outside_auc.csv").dropna(subset="ours")["model"]
    assert models.nunique() == 3 + 4 + 4  # ours, the ensemble's classifiers and the networks
