"""Each X-ray's label, after merging, and with several findings reduced to the one to detect."""

import re
from collections import defaultdict
from collections.abc import Collection

import pandas as pd

from helpers.sources import label_choice
from helpers.sources.evidence import FOLDERS, NONE, Column, Evidence
from helpers.sources.flags import answers
from helpers.sources.names import class_key, is_healthy, some

UNLABELLED = re.compile(r"|\?+|todo|tbd|pending|unlabell?ed")  # as `class_key` spells them
OTHERS = "*"  # in --merge


def merged(evidence: Evidence, name: str) -> str | None:
    """The class into which --merge puts a name."""
    for label, names in evidence.options.merge.items():
        if met := {own for own in names if own != OTHERS and class_key(own) == class_key(name)}:
            evidence.met |= met
            return label
    return None


def _rest(evidence: Evidence, name: str) -> str:
    """What --merge NAME=* makes of a label that no option names."""
    options = evidence.options
    if class_key(name) in map(class_key, [*options.merge, *options.ignore, options.detect or ""]):
        return name
    return next((label for label, names in options.merge.items() if OTHERS in names), name)


def _findings(cell: str, alone: set[str]) -> list[str]:
    """Those in a cell such as A|B or ['A', 'B']. Other marks part findings only if one of them is
    also a label by itself.
    """
    if listed := re.fullmatch(r"\[(.*)\]", cell):
        return [part.strip(" '\"") for part in re.split(r"""(?<=['"]),|,(?!.*['"])""", listed[1])]
    parts = [part.strip() for part in re.split("[|;,/]", cell)]
    if "|" not in cell and not alone.isdisjoint(map(class_key, parts)):
        return parts
    return [part.strip() for part in cell.split("|")]


def _by_xray(evidence: Evidence, column: Column) -> dict[int, dict[str, str]]:
    """Each kept X-ray's findings, by their `class_key`."""
    cells = column.cells[~column.cells.index.isin(evidence.left_out)]
    alone = {class_key(cell) for cell in cells.unique() if not re.search("[|;,/]", cell)} - {""}
    meanings = {}
    for cell in cells.unique():
        parts = _findings(cell, alone) if column.in_sheet and not merged(evidence, cell) else [cell]
        names = [
            merged(evidence, part) or _rest(evidence, " ".join(part.split()))
            for part in parts
            if merged(evidence, part) or not UNLABELLED.fullmatch(class_key(part))
        ]
        meanings[cell] = {class_key(name): name for name in names}
    findings: dict[int, dict[str, str]] = defaultdict(dict)
    labels = {key for names in meanings.values() for key in names}
    for xray, cell in cells.items():
        earlier, new = findings[xray], meanings[cell]
        findings[xray] = new | earlier
        # A sheet may have a row for each finding, but then none of them says "healthy".
        differ = earlier and new and earlier.keys() != new.keys()
        if differ and (len(labels) < 3 or any(map(is_healthy, findings[xray].values()))):
            raise evidence.contradiction(column, xray, "labels")
    return findings


def _one_each(evidence: Evidence, findings: dict[int, dict[str, str]]) -> dict[int, str]:
    detect = evidence.options.detect
    names = {key: name for found in findings.values() for key, name in found.items()}
    if not (several := [xray for xray, found in findings.items() if len(found) > 1]):
        return {xray: names[key] for xray, found in findings.items() for key in found}
    if not detect or class_key(detect) not in names:
        counts = pd.Series([names[key] for f in findings.values() for key in f]).value_counts()
        example = next((name for name in counts.index if not is_healthy(name)), counts.index[0])
        raise evidence.question(
            f"{len(several):,} X-rays have several findings, such as "
            f"{evidence.xrays['file'][several[0]]}. Say which to detect, as in "
            f"--detect '{example}'. The findings are {some(counts.index, 20)}"
        )
    name = names[key := class_key(detect)]
    return {xray: name if key in found else f"no {name}" for xray, found in findings.items()}


def _from_flag(evidence: Evidence, column: Column, flags: pd.Series) -> Column:
    """A finding's column as two classes. An empty cell is a no only in a sheet that has many such
    columns, where it means that the report did not mention the finding.
    """
    siblings = [c for c in evidence.columns if c.origin == column.origin and (c.cells == "").any()]
    unmentioned = sum(answers(c.cells) is not None for c in siblings) > 2
    cells = flags.map({1: column.name, 0: f"no {column.name}", -1: f"no {column.name}"})
    if (flags == 0).any():  # or else -1 is the sheet's way to say no
        evidence.leave_out(flags.index[flags == -1], f"{column.name} is uncertain (-1)")
    is_empty = (column.cells == "").to_numpy()
    evidence.use(
        "Labels", [column], "an empty cell means no" * (unmentioned and bool(is_empty.any()))
    )
    cells = cells if unmentioned else cells.mask(is_empty, "")
    return Column(column.name, column.origin, cells.astype(object), column.rows)


def _columns(evidence: Evidence, only_class: str, classes: Collection[str]) -> list[Column]:
    options = evidence.options
    chosen = evidence.find(options.label_column)
    finding = evidence.find(options.detect)
    allowed = [chosen] if chosen else evidence.free()
    if finding and finding in allowed and (flags := answers(finding.cells)) is not None:
        return [_from_flag(evidence, finding, flags)]
    if options.label_column == NONE and not chosen:
        return []
    chosen = chosen or (label_choice.by_class_names(evidence, classes) if classes else None)
    columns = [chosen] if chosen else label_choice.choose(evidence, only_class)
    if columns:
        evidence.use("Labels", columns)
    return columns


def _compare_with_folders(evidence: Evidence, labels: pd.Series) -> None:
    """Say where a sheet's labels replace the folders'."""
    keys = labels.map(class_key)
    for column in (c for c in evidence.columns if c.origin == FOLDERS):
        filed = column.cells[labels.index].map(class_key)
        if filed.isin(keys.unique()).mean() > 0.5:
            column.is_used = True
            if differ := int(((filed != keys) & filed.isin(keys.unique())).sum()):
                evidence.facts["Labels"] += (
                    f"; for {differ:,} X-rays they replace the folder's name"
                )


def find_labels(evidence: Evidence, only_class: str, classes: Collection[str]) -> pd.Series:
    """The label of each X-ray that has one. The others are left out. With no labels at all, the
    X-rays are of the `only_class`.
    """
    if not (columns := _columns(evidence, only_class, classes)):
        evidence.facts["Labels"] = (
            "none found, so the X-rays are one class (--label-column names a column)"
        )
        columns = [Column("", FOLDERS, pd.Series(only_class, evidence.xrays.index, object))]
    findings: dict[int, dict[str, str]] = {}
    for column in columns:
        findings = _by_xray(evidence, column) | findings
    ignore = {class_key(name): name for name in evidence.options.ignore}
    ignored = {xray: ignore.keys() & found for xray, found in findings.items()}
    evidence.met |= {ignore[key] for keys in ignored.values() for key in keys}
    evidence.leave_out(pd.Index([x for x in ignored if ignored[x]]), "--ignore names its label")
    labelled = {xray: found for xray, found in findings.items() if found and not ignored[xray]}
    labels = pd.Series(_one_each(evidence, labelled), dtype=object).sort_index()
    if columns[0].in_sheet:
        evidence.labelling_sheets = {sheet for sheet, _ in columns[0].rows}
        unlisted = evidence.kept.difference(list(findings))
        evidence.leave_out(unlisted, f"no label: not listed in {columns[0].origin}")
        _compare_with_folders(evidence, labels)
    evidence.leave_out(evidence.kept.difference(labels.index), "no label")
    return labels
