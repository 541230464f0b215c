"""Which X-rays to use: those that the options keep, of the frontal radiographs."""

import re

from helpers.sources.evidence import FOLDERS, HEADERS, Column, Evidence
from helpers.sources.names import plain

# For each property, the values that we want and those that we do not, as `plain` spells them
VIEW = (
    r"(pa|ap)(supine|erect|semierect|axial|horizontal)?|frontal|posteroanterior|anteroposterior",
    r"l|ll|rl|(left|right)?lat(eral)?|[lr]l[do]|[lr][ap]o|oblique|axial|coronal|sagittal",
)
MODALITY = (r"xrays?|cxr|xr|cr|dx|dr|rg", r"ct|ctscans?|mri?|us|ultrasound|pt|pet|nm|mg")
UNSPECIFIC = r"ot|sc"  # the DICOM modalities of scanned and converted X-rays


def _unwanted(column: Column, wanted: str, unwanted: str) -> list[str]:
    """The values to leave out, if most of the column's are of this property. A letter or two could
    be a side, a country or initials, unless the heading or the other values say otherwise.
    """
    counts = column.values.value_counts()
    good = [value for value in counts.index if re.fullmatch(wanted, plain(value))]
    bad = [value for value in counts.index if re.fullmatch(unwanted, plain(value))]
    if column.origin == HEADERS:
        return bad
    headed = column.in_sheet and re.search("view|projection|modality", plain(column.name))
    if counts[good + bad].sum() > counts.sum() / 2 and (good or headed):
        return bad
    return [value for value in bad if len(value) > 3] if column.origin == FOLDERS else []


def _not_frontal_xrays(column: Column) -> list[str]:
    if column.origin == HEADERS and column.name == "Modality":
        known = f"{MODALITY[0]}|{UNSPECIFIC}"
        return [value for value in column.values.unique() if not re.fullmatch(known, plain(value))]
    if column.origin == HEADERS:
        return _unwanted(column, *VIEW) if column.name == "ViewPosition" else []
    return _unwanted(column, *MODALITY) + _unwanted(column, *VIEW)


def select(evidence: Evidence) -> None:
    """Leave out what --ignore and --keep say, and then other modalities and views. A column that
    an option names is the user's to judge.
    """
    options, filters = evidence.options, []
    for column in filter(None, map(evidence.find, options.ignore)):
        column.remark = "--ignore names it"
    for column in (column for column in evidence.columns if column.origin == FOLDERS):
        ignored = evidence.named(options.ignore, column.values)
        evidence.leave_out(ignored.index[ignored], "in a folder that --ignore names")
    for name, wanted in options.keep.items():
        if kept_by := evidence.find(name):
            is_kept = evidence.named(wanted, kept_by.cells)
            others = evidence.xrays.index.difference(is_kept.index[is_kept])
            evidence.leave_out(others, f"{kept_by.name} is not {' or '.join(wanted)}")
            filters.append(kept_by)
    chosen = [*filters, evidence.find(options.label_column)]
    for column in evidence.columns:
        if column in chosen or column.remark or column.role:
            continue
        for value in (unwanted := _not_frontal_xrays(column)):
            reason = f"not a frontal X-ray: {column.name} is {value}"
            evidence.leave_out(column.values.index[column.values == value], reason)
        if unwanted:
            column.is_used = True
            filters.append(column)
    if filters:  # A column that keeps rows may still give the labels, the sites or the split.
        evidence.facts["Rows chosen by"] = " and ".join(map(str, filters))
