"""`cxr-repro evaluate`: score a model, or any tool's predictions, on labelled X-rays."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from helpers.data.manifest import load_manifest, unreadable
from helpers.data.own_sets import patient_names, reading_of
from helpers.errors import InputError
from helpers.evaluation import given
from helpers.evaluation.classes import Matching, match_classes, rematched, scored_classes
from helpers.evaluation.findings import Evaluation, findings
from helpers.evaluation.leakage import Leakage, find_leaks, read_training
from helpers.evaluation.report import TITLE, evaluation_page, group_tables
from helpers.evaluation.subgroups import subgroups
from helpers.evaluation.tables import KEYS, WITH_LEAKAGE, score_table
from helpers.evaluation.threshold import chosen_on
from helpers.own_data import complete, keep_apart, summary
from helpers.own_data.description import without_controls
from helpers.places import require_report_folder, typed_path, write_whole
from helpers.plots.report_page import Finding
from helpers.scores.predictions import class_names
from helpers.scores.sheets import ANSWERS_HEADER, answer_sheet, as_csv
from helpers.settings import Settings
from helpers.settings.profiles import own_profile
from helpers.sources.names import some
from helpers.sources.tree import refuse_to_write_in
from helpers.stronger.records import training_xrays
from helpers.stronger.saving import VALIDATION, records_folder

OUTPUTS = {  # with what the start of an earlier one holds
    "report.html": f"<title>{TITLE}</title>",
    "scores.csv": ",".join(KEYS),
    "answers.csv": ANSWERS_HEADER,
}


class Answerer(NamedTuple):
    title: str
    classes: list[str]
    answer: Callable[[list[str]], pd.DataFrame]  # `p_` columns and a `note` for each path
    rows: int = 0  # of a sheet of predictions


def _resolved(paths: list[str]) -> list[Path]:
    return [*dict.fromkeys(typed_path(path).resolve() for path in paths)]


def _require_room(target: Path, inputs: list[object]) -> None:
    for path in (target / name for name in OUTPUTS if target / name in inputs):
        raise InputError(f"{path} is being read: choose another --out")
    require_report_folder(target, OUTPUTS, "evaluation")


def _read(
    sources: list[Path], profile: str, options: dict[str, Any], sheet: Path | None
) -> Settings:
    """Predictions that lie among the X-rays are no label sheet, though they may have a `label`."""
    if sheet in sources and sheet and sheet.is_file() and given.is_from_predict(sheet):
        raise InputError(f"The labels in {sheet} are a model's: give the X-rays' true labels too")
    inside = [sheet.relative_to(s).as_posix() for s in sources if sheet and s in sheet.parents]
    options = options | {"ignore": [*(options["ignore"] or []), *inside]}
    return complete(own_profile(sources, profile, options, {"method": "test"}), to_train=False)


def _model(model: str | None, settings: Settings) -> Answerer:
    from helpers import stronger

    opened = stronger.open_model(model, settings.weights)
    return Answerer(
        stronger.named(opened),
        opened.classes,
        lambda paths: stronger.kept_predictions(opened, paths),
    )


def _sheet(path: Path, settings: Settings) -> Answerer:
    table = given.read_predictions(path, settings.options.detect)
    folders = [source if source.is_dir() else source.parent for source in settings.xrays]
    return Answerer(
        f"The predictions in {path.name}",
        class_names(table),
        lambda paths: given.paired(table, path, paths, folders),
        len(table),
    )


def _threshold_source(threshold: str | None, model: str | None) -> float | Path | None:
    if threshold == "validation" and not Path(threshold).is_file():
        if not model or training_xrays(typed_path(model)) is None:
            raise InputError(
                "--threshold validation needs a model from `train` with its records beside it. For "
                "another, evaluate your validation X-rays first, and give their answers.csv"
            )
        return records_folder(typed_path(model)) / VALIDATION
    if threshold is None or typed_path(threshold).is_file():
        return typed_path(threshold).resolve() if threshold else None
    try:
        if 0 <= (number := float(threshold.replace(",", "."))) <= 1:
            return number
    except ValueError:
        pass
    raise InputError(
        f"--threshold takes a number from 0 to 1, `validation` or a file, not {threshold!r}"
    )


def _rule(
    source: float | Path | None, matching: Matching, detect: str, tested: pd.Series
) -> tuple[float | None, str]:
    """The threshold, and a sentence about it."""
    if source is None:
        return None, "The answer is the model's likeliest class."
    if isinstance(source, float):
        return source, f"It is answered from a probability of {source:.3g}, as you gave."
    threshold, count = chosen_on(source, matching, detect, tested)
    chosen = f"chosen on {count:,} validation X-rays"
    return threshold, f"It is answered from a probability of {threshold:.3g}, {chosen}."


def _remarks(
    settings: Settings, answers: pd.DataFrame, rows: int, checked: bool
) -> Iterator[Finding]:
    if len(bad := unreadable(settings, settings.audit.datasets)):
        yield Finding(f"Files left out as missing or unreadable: {len(bad):,}. See Method for why.")
    if missing := (answers["note"] == given.NO_ROW).sum():
        text = f"Left out as not in the predictions: {missing:,} of {len(answers):,} X-rays."
        yield Finding(text, "problem")
    if rows and (spare := rows - answers["row"].count()):
        yield Finding(f"Unused: {spare:,} rows that repeat another or name no labelled X-ray.")
    splits = pd.concat([reading_of(source, settings).xrays["split"] for source in settings.xrays])
    if not checked and not missing and (count := (splits == "train").sum()):
        text = f"{count:,} X-rays are filed under train, and scored too: --keep can leave them out."
        yield Finding(text, "unknown")


def _leakage(
    xrays: pd.DataFrame,
    settings: Settings,
    model: str | None,
    trained_on: list[Path],
    distinct: bool,
) -> Leakage | None:
    given_xrays = read_training(trained_on, settings.options) if trained_on else None
    recorded = training_xrays(typed_path(model)) if model else None
    if given_xrays is None and recorded is None:
        return None
    trained = pd.concat([given_xrays, recorded], ignore_index=True)
    return find_leaks(xrays.assign(patient_names=patient_names(settings, xrays)), trained, distinct)


def evaluate(
    paths: list[str],
    model: str | None,
    predictions: str | None,
    out: str,
    by: list[str],
    threshold: str | None,
    trained_on: list[str],
    distinct_patients: bool,
    match: dict[str, list[str]] | None,
    profile: str,
    **options: Any,
) -> None:
    sources, training, target = _resolved(paths), _resolved(trained_on), typed_path(out).resolve()
    sheet = typed_path(predictions).resolve() if predictions else None
    source = _threshold_source(threshold, model)
    _require_room(target, [*sources, *training, sheet, source])
    refuse_to_write_in(filter(Path.is_dir, sources + training), [target])
    keep_apart(settings := _read(sources, profile, options, sheet), [target])
    print(read := summary(settings), flush=True)

    xrays = load_manifest(settings, settings.audit.datasets)
    readings = [reading_of(source, settings) for source in settings.xrays]
    groups = subgroups(xrays, readings, by)
    spelt = {name: (spellings or [name])[0] for name, spellings in settings.classes.items()}
    labels = [spelt[name] for name in settings.classes if (xrays["label"] == name).any()]
    answerer = _sheet(sheet, settings) if sheet else _model(model, settings)
    matching = match_classes(answerer.classes, labels, match or {})
    classes = scored_classes(matching, labels, bool(settings.options.detect))
    target.mkdir(parents=True, exist_ok=True)  # a place that cannot be written stops us here

    leakage = _leakage(xrays, settings, model, training, distinct_patients)
    leaks = leakage.reasons if leakage else pd.Series("", xrays.index)
    limit, rule = _rule(source, matching, classes[0], xrays.loc[leaks == "", "id"])
    answers = answerer.answer(xrays["path"].tolist())
    rows = xrays.join(rematched(answers, matching, classes, limit)).assign(
        label=pd.Categorical(xrays["label"].astype(str).map(spelt), classes),
        refused=answers.filter(regex="^p_").isna().any(axis=1),
        leaked=leaks != "",
        patient_known=leakage.patient_known if leakage else xrays["patient"].notna(),
        note=answers["note"],
    )
    rows["answer"] = rows["answer"].mask(rows["refused"], "")
    predicted = rows[rows["note"] != given.NO_ROW]
    scores = score_table(predicted, groups, leakage is not None)
    remarks = [*_remarks(settings, answers, answerer.rows, leakage is not None)]
    clean = scores[scores["scoring"] != WITH_LEAKAGE]
    found = Evaluation(predicted, clean, matching, rule, leakage, remarks)

    said, about = findings(found), f"{answerer.title}. Tested on {some(xrays['dataset'])}."
    page = evaluation_page(found, said, about, read)
    write_whole(target / "scores.csv", as_csv(scores))
    write_whole(target / "answers.csv", answer_sheet(rows, leaks))
    write_whole(target / "report.html", page)
    lines = ["", about, *map(str, said)]
    for name, table in group_tables(found):
        values = table.replace(r" \(.*", "", regex=True)
        lines += ["", f"By {name}:", *values.to_string().splitlines()]
    print(*map(without_controls, lines), sep="\n")
    print(f"\nWrote {target / 'report.html'}, scores.csv and answers.csv.")
