"""Which parts of names behave like patients."""

import pandas as pd

from helpers.sources.evidence import FILE_NAMES, FOLDERS, Column, Evidence
from helpers.sources.names import are_dates, are_ids, role_of, says_patient
from helpers.sources.patient_signs import (
    MANY,
    MOST_XRAYS,
    Signs,
    forms_of,
    lie_on_many,
    repeats,
    spread,
    unlike_patients,
    without_batches,
    without_mixed,
)
from helpers.sources.published import named_patients

CODE = r"[^\W\d]+\d+"  # such as p12
DAY, MONTH = r"(0[1-9]|[12]\d|3[01])", r"(0[1-9]|1[0-2])"
BARE_DATE = rf"({DAY}{MONTH}|{MONTH}{DAY})(19|20)?\d\d|[0-3]\d{MONTH}{DAY}"
BARE_TIME = r"([01]\d|2[0-3])[0-5]\d[0-5]\d"


def _from_collections(evidence: Evidence, labels: pd.Series, known: Signs) -> Signs:
    """The names that public collections give. A viewer also calls its exports IM-0001."""
    names = named_patients(evidence.xrays["file"][labels.index]).dropna().astype(object)
    names = without_mixed(names, known)
    if names.empty or (names.nunique() <= labels[names.index].nunique() and len(names) > 10):
        return {}
    return {Column("as public collections give them", FILE_NAMES, names): names}


def _numbered(parts: list[Column], labels: pd.Series, scope: pd.Series, known: Signs) -> Signs:
    """For each X-ray, the first part of its name that repeats like patients, as in 0007_002.png.
    Numbering may restart in each `scope`, so only repeats within one count.
    """
    signs, rest, start = {}, labels.index, scope  # of each name, up to the present part
    for column, after in zip(parts, [*parts[1:], None], strict=False):
        cells = column.cells[labels.index]
        start = start + "/" + cells
        is_code = cells.str.fullmatch(CODE)  # which may stand anywhere
        goes_on = start.isin(start[after.cells[labels.index] != ""]) if after else False
        names = cells[rest][(is_code | goes_on)[rest]]
        if names.empty or column.is_used or column.remark:
            continue
        whole = start.mask(is_code, scope + "/" + cells)[names.index]
        forms = forms_of(whole.str.partition("//")[2])
        names = without_batches(names, forms, names.map(names.value_counts()) > MANY)
        if names.nunique() < 5 or unlike_patients(names, labels):
            continue
        if names.str.fullmatch(BARE_DATE).all():
            continue
        # A name that stands alone is a patient's if names of its form repeat beyond chance.
        is_usual = whole.duplicated().groupby(forms).transform("mean") >= 0.1
        again = start[names.index].duplicated()
        names = without_mixed(names[is_usual[names.index] | names.isin(names[again])], known)
        if len(names):
            signs[column], rest = names, rest.difference(names.index)
    return signs


def identifiers(names: pd.Series) -> list[str]:
    """The numbers that repeat, in any class or place, more often than numbers of their range would
    by chance. Counting from 1 in each folder does not. The names are indexed by X-ray.
    """
    names = names[names.str.fullmatch(r"[^\W\d]*\d{1,18}")]
    sizes = names[~pd.MultiIndex.from_arrays([names.index, names]).duplicated()].value_counts()
    sizes = sizes[sizes <= min(MOST_XRAYS, names.index.nunique() / 4)]
    found = []
    for _, alike in sizes.groupby(sizes.index.str.replace(r"\d", "0", regex=True)):
        are_moments = alike.index.str.fullmatch(f"{BARE_DATE}|{BARE_TIME}").all()
        if len(alike) < 5 or are_moments or are_dates(alike.index):
            continue
        numbers = alike.index.str.replace(r"\D", "", regex=True).map(int)
        span = numbers.max() + 1 - numbers.min() * (numbers.min() < 100_000)
        again, by_chance = alike.sum() - len(alike), alike.sum() ** 2 / (2 * span)
        if again > 2 * by_chance + 1 and (alike.median() <= 10 or are_ids(alike.index)):
            found += [*alike.index[(alike > 1) | (again >= 0.1 * alike.sum())]]
    return found


def _people(cells: pd.Series, known: Signs) -> pd.Series:
    """Words, if nearly every name has one here, and they are many with a few X-rays each."""
    words = cells.str.extract(r"^([^\W\d]{2,})\d*$")[0].dropna()
    sizes = words.value_counts()
    are_many = len(sizes) >= 10 and sizes.max() <= len(cells) / 4 and sizes.median() <= 10
    fits = are_many and len(words) >= 0.9 * len(cells) and repeats(words)
    return words if fits and lie_on_many(words, known).mean() < 0.5 else words.iloc[:0]


def _crossed(names: pd.Series, signs: Signs) -> Column | None:
    """A sign that runs across the names, as days do across patients. Both would join everyone."""
    crossing = (c for c, own in signs.items() if min(spread(names, own), spread(own, names)) > 0.5)
    return next(crossing, None)


def _rival_codes(cells: pd.Series, signs: Signs) -> pd.Series:
    """In day3_p12, either part may be the patient."""
    codes = cells[cells.str.fullmatch(CODE)]
    return codes if _crossed(codes, signs) else codes.iloc[:0]


def _is_doubtful(earlier: Column, own: pd.Series, later: pd.Series) -> bool:
    """Of two signs that cross, the earlier stands unless it has only a few names, and fewer,
    which do not say "patient" in full or in short.
    """
    if earlier.origin not in (FOLDERS, FILE_NAMES) or own.nunique() >= min(MANY, later.nunique()):
        return False
    words = {name.rstrip("0123456789 _-") for name in own.unique()}
    return not all(word and "patient".startswith(word) or role_of(word) for word in words)


def from_parts(
    evidence: Evidence,
    parts: list[Column],
    labels: pd.Series,
    splits: pd.Series | None,
    known: Signs,
) -> Signs:
    """Numbered patients, and then any part that says "patient", or holds IDs or people's names."""
    scope = labels if splits is None else labels + splits.reindex(labels.index, fill_value="")
    signs = _numbered(parts, labels, scope.str.replace("/", "") + "/", known)
    free = {c: c.cells[labels.index] for c in parts if not (c.is_used or c.remark)}
    ids = identifiers(pd.concat(free.values())) if free else []
    before = pd.Series("", labels.index, object)
    for column, cells in free.items():
        is_said = cells.map(says_patient) | (before + " " + cells).map(says_patient)
        names, before = cells[is_said | cells.isin(ids)], cells
        if names.empty and column not in signs:
            names = _rival_codes(cells, signs) if signs else _people(cells, known)
        if names.nunique() <= labels[names.index].nunique():
            continue
        if not (rival := _crossed(names, known | signs)):
            signs[column] = names.combine_first(signs.get(column, names))
        elif rival in signs and is_said.all():
            signs = {c: own for c, own in signs.items() if c is not rival} | {column: names}
        elif splits is not None and _is_doubtful(rival, (known | signs)[rival], names):
            raise evidence.question(
                f"are the patients in {rival} or in {column}? "
                f"Say which, as in --patient-column {column.name}"
            )
    return signs


def from_file_names(
    evidence: Evidence, labels: pd.Series, splits: pd.Series, known: Signs
) -> Signs:
    signs = _from_collections(evidence, labels, known)
    rest = labels.drop([xray for names in signs.values() for xray in names.index])
    parts = [column for column in evidence.columns if column.origin == FILE_NAMES]
    return signs | from_parts(evidence, parts, rest, splits, known) if len(rest) else signs
