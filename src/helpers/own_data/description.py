"""Say how a user's X-rays were read, and what they hold."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from helpers.data.manifest import load_manifest, unreadable
from helpers.data.own_sets import reading_of
from helpers.data.splits import SPLITS, leaks
from helpers.settings import Settings
from helpers.sources.reading import Reading

ABSENT = {  # each fact in its order, with what to say if nothing gives it
    "Files": "",
    "Labels": "",
    "Patients": "unknown: no sheet, header, folder or file name gives them",
    "Sites": "one",
    "Split": "ours, keeping copies and known patients together",
}
MOST_LINES = 30  # of what one source left unused


def _counted(files: pd.Series) -> Iterator[str]:
    """A line for each reason, from the reasons by file."""
    for reason, names in files.groupby(files, sort=False):
        example = names.index[0] if len(names) == 1 else f"such as {names.index[0]}"
        yield f"{len(names):,} file{'s' * (len(names) > 1)}: {reason} ({example})"


def _section(title: str, lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - MOST_LINES:,} more"] * (len(lines) > MOST_LINES)
    return [f"  {title}:", *(f"    {line}" for line in lines[:MOST_LINES] + more)] * bool(lines)


def _source(source: Path, reading: Reading, settings: Settings) -> list[str]:
    facts = ABSENT | reading.facts
    rules = [d.split for d in settings.datasets.values() if source in (d.folder, d.sheet)]
    if (methods := {rule.method for rule in rules}) == {"test"}:
        facts["Split"] = ""
    elif methods == {"grouped"}:
        facts["Split"] = ABSENT["Split"]
    elif methods != {"folders"}:
        facts["Split"] = reading.facts.get("Split", "the profile") + "; ours where it gives none"
    elif not {"validation", "test"} <= (given := {*reading.xrays["split"]}):
        if "test" not in given:
            facts["Split"] += "; its validation X-rays serve as the test"
        if "train" in given and any(rule.validation for rule in rules):
            facts["Split"] += "; we draw validation X-rays from its training ones"
    return [
        str(source),
        *(f"  {what}: {origin}" for what, origin in facts.items() if origin),
        *_section("Left out", [*_counted(reading.left_out)]),
        *_section("Not used", [f"{what}: {why}" for what, why in reading.unused]),
    ]


def _is_split(xrays: pd.DataFrame) -> bool:
    return bool((xrays["split"] != "test").any())


def _counts(xrays: pd.DataFrame) -> str:
    keys = ["dataset", "label"] if xrays["dataset"].nunique() > 1 else ["label"]
    counts = xrays.groupby([*keys, "split"], observed=True).size().unstack(fill_value=0)
    counts = counts.reindex(columns=[*SPLITS], fill_value=0).rename_axis(columns=None)
    counts = counts.assign(all=counts.sum(axis=1))[[*SPLITS] * _is_split(xrays) + ["all"]]
    return counts.rename_axis([None] * len(keys)).to_string()


def _patients_line(xrays: pd.DataFrame) -> str:
    known, unknown = xrays["patient"].count(), xrays["patient"].isna().sum()
    if not known:
        both = ", so one patient may be in both training and test" * _is_split(xrays)
        return f"Patients are unknown{both}."
    told = f"{xrays['patient'].nunique():,} patients have {known:,} of the X-rays."
    return told + f" For the other {unknown:,} the patient is unknown." * bool(unknown)


def _remarks(xrays: pd.DataFrame) -> Iterator[str]:
    yield _patients_line(xrays)
    if copies := xrays.duplicated("group", keep=False).sum():
        yield f"{copies:,} X-rays have a copy among the others."
    if (largest := xrays["cluster"].value_counts().max()) > max(20, len(xrays) / 4):
        yield f"Copies and patients link {largest:,} X-rays into one group, which we never split."
    tested = xrays[xrays["split"] == "test"]
    leaked = leaks(tested, xrays[xrays["split"] != "test"])
    if leaked.any():
        yield (
            f"{leaked.sum():,} of the {len(tested):,} test X-rays have a copy or their patient in "
            "training, and are left out of scores without leakage."
        )
    for label in xrays["label"].unique():
        if not (tested.loc[~leaked, "label"] == label).any():
            yield f"'{label}' has no test X-ray to be scored on, so it gets no score."


def without_controls(line: str) -> str:
    """For the terminal, which would obey the control characters in a user's names."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line)


def summary(settings: Settings) -> str:
    """Where each fact came from, what was not used and why, and the counts by class and split."""
    own = {n: d for n, d in settings.datasets.items() if settings.is_own(n) and not d.parts}
    if not own:
        return ""
    xrays, lines = load_manifest(settings, own), list[str]()
    for source in dict.fromkeys(filter(None, (d.sheet or d.folder for d in own.values()))):
        lines += _source(source, reading_of(source, settings), settings)
    if len(bad := unreadable(settings, own)):
        reasons = bad.set_index("file")["reason"].str.replace(r" \(.*", "", regex=True)
        lines += [line[2:] for line in _section("Unreadable", [*_counted(reasons)])]
    if xrays["label"].nunique() > 1:
        why = "" if settings.options.detect else " (--detect names another)"
        lines += ["", f"Class to detect: {next(iter(settings.classes))}{why}"]
    lines += ["", *_counts(xrays).splitlines(), "", *_remarks(xrays)]
    return "\n".join(map(without_controls, lines))
