"""Which of a user's data sets each protocol runs on, judged by what their splits hold."""

from typing import Any

import pandas as pd

from helpers.data.manifest import load_manifest
from helpers.data.splits import missing_classes
from helpers.settings import Settings

POOLED = "all sites"
MOST_SITES = 4  # that become levels, beside the base
FEWEST_TESTED = 5  # images, for a site to be tested on
MOST_OUTLIERS = 100  # of a class


def first_roles(names: list[str]) -> dict[str, Any]:
    """Settings that are valid before any image is read, and keep none of the papers' names."""
    return {
        "ensemble": {"datasets": names[:1], "cleaning": {"datasets": []}},
        "multilevel": {
            "base": names[0],
            "outliers": {"datasets": [], "counts": {}, "split": "test"},
            "levels": [{"name": "Level 1", "source": names[0]}],
            "rounds": [{}],
        },
        "audit": {"datasets": names, "examined": []},
    }


def _rounds(levels: list[dict[str, str]], base: str) -> list[dict[str, float]]:
    """The paper's: nothing, a quarter and a half of the outliers, and then of the other sites."""
    rounds: list[dict[str, float]] = [{}]
    odd = [level["name"] for level in levels if level["source"] == "outliers"]
    foreign = [level["name"] for level in levels if level["source"] not in ("outliers", base)]
    for names in filter(None, (odd, foreign)):
        rounds += [rounds[-1] | dict.fromkeys(names, share) for share in (0.25, 0.5)]
    return rounds


def _multilevel(
    settings: Settings, tests: dict[str, pd.Series], base: str, others: list[str], given: Any
) -> dict[str, Any]:
    """The outliers come from the base's test split, so that their patients stay out of training."""
    method = settings.multilevel
    counts = (tests[base].value_counts() // 4).clip(upper=MOST_OUTLIERS).to_dict()
    has_outliers = method.outliers.listed_in or any((method.outliers.counts or counts).values())
    sources = [base, *["outliers"] * bool(has_outliers), *others[:MOST_SITES]]
    levels = [{"name": f"Level {n}", "source": source} for n, source in enumerate(sources, 1)]
    levels = given.get("levels") or levels
    added = sum(len(tests.get(level["source"], ())) for level in levels)
    return {
        "base": base,
        "outliers": {"datasets": [base], "counts": method.outliers.counts or counts},
        "levels": levels,
        "rounds": _rounds(levels, base),
        "continuation": {
            "images": max(method.continuation.images, method.continuation.repeats * added)
        },
    }


def assign_roles(settings: Settings, given: dict[str, Any]) -> dict[str, Any]:
    """Train on the largest data sets that have every class in every split, or else on all of them
    pooled, and test on the rest. `given` holds the user's own choices, which others must follow.
    """
    xrays = load_manifest(settings, settings.datasets)
    sets = dict(sorted(xrays.groupby("folder"), key=lambda item: -len(item[1])))
    sites = [name for name, dataset in settings.datasets.items() if not dataset.parts]
    fit, pooled = [name for name in sets if not missing_classes(sets[name])], {}
    if not fit and len(sites) > 1:
        pooled = {POOLED: {"title": POOLED, "parts": sites}}
        sets, fit = {POOLED: xrays[xrays["folder"].isin(sites)]} | sets, [POOLED]
    fit = fit or list(sets)[:1]
    rows = {name: sets.get(name, xrays.iloc[:0]) for name in [*sets, *settings.datasets]}
    tests = {name: of.loc[of["split"] == "test", "label"] for name, of in rows.items()}

    def chosen(section: str, key: str, ours: Any) -> Any:
        return given.get(section, {}).get(key) or ours

    def others(home: str) -> list[str]:
        inside = sites if home in pooled else [home, *settings.datasets[home].parts]
        return [
            n for n in sets if n in sites and n not in inside and len(tests[n]) >= FEWEST_TESTED
        ]

    larger = chosen("ensemble", "datasets", fit)[0]
    base = chosen("multilevel", "base", fit[0])
    return {
        "datasets": pooled,
        "ensemble": {"datasets": fit[:2], "cleaning": {"datasets": [larger]}},
        "multilevel": _multilevel(settings, tests, base, others(base), given.get("multilevel", {})),
        "audit": {"examined": settings.audit.datasets},
    }
