"""`cxr-repro run`: check the inputs, execute the notebooks, and list what they wrote."""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from joblib import cpu_count

from helpers.audit import inputs as audit
from helpers.cache import content_id, entries, fingerprint
from helpers.cli.notebooks import execute, find_notebooks, paper_of
from helpers.cli.record import clock, describe_inputs, machine_line, write_record
from helpers.data.manifest import unreadable
from helpers.models import ensemble, multilevel, stronger
from helpers.own_data import complete
from helpers.places import home
from helpers.plots import png
from helpers.scores.sheets import list_unreadable
from helpers.settings import PAPERS, Settings, load_profile

AT_ONCE = 4  # notebooks, at most
STEPS: dict[str, Any] = dict(zip(PAPERS, (ensemble, multilevel, audit, stronger), strict=True))


def _check_inputs(settings: Settings, papers: list[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """Fetch all weights and open every image, so that bad input stops us before any training.
    Returns each paper's inputs, described and as a fingerprint of all that its results rest on.
    """
    print(machine_line())
    print(f"Profile {settings.name}: checking the weights and the images", flush=True)
    networks = {paper: STEPS[paper].find_networks(settings) for paper in papers}
    xrays = {paper: STEPS[paper].load_xrays(settings) for paper in papers}
    inputs = {paper: describe_inputs(xrays[paper], networks[paper]) for paper in papers}
    code = [content_id(path) for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    keys = {
        paper: fingerprint(code, settings, networks[paper], rows[["id", "label", "split"]])
        for paper, rows in xrays.items()
    }
    for paper, described in inputs.items():
        for title, data in described["data"].items():
            counts = ", ".join(f"{count:,} {label}" for label, count in data["images"].items())
            print(f"  {paper}, {title}: {counts}", flush=True)
    return inputs, keys


def _list_written(folder: Path, since: float) -> None:
    written: dict[Path, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.rglob("[!.]*.*")):
        if path.stat().st_mtime >= since:
            written[path.parent][path.stem].append(path.suffix)
    for parent, files in written.items():
        print(f"Wrote {parent}/")
        for stem, suffixes in files.items():
            print(f"  {stem}{', '.join(suffixes)}")


def run(profile: str, data: str | None, only: list[str]) -> None:
    began = time.time()
    settings, notebooks = complete(load_profile(profile, data)), find_notebooks(only)
    papers = {notebook: paper_of(notebook) for notebook in notebooks}
    inputs, keys = _check_inputs(settings, [*filter(None, dict.fromkeys(papers.values()))])
    lacks_chrome = png.wanted() and not png.get_chrome()
    figures, executed = home() / "figures" / settings.name, home() / "runs" / settings.name
    left_out = list_unreadable(unreadable(settings, settings.datasets), figures)
    marks = {
        notebook: f"ran/{content_id(notebook)}/{keys.get(str(paper))}"
        for notebook, paper in papers.items()
    }

    def run_one(notebook: Path) -> None:
        print(f"[{notebooks.index(notebook) + 1}/{len(notebooks)}] {notebook.stem}", flush=True)
        start = time.monotonic()
        try:
            execute(notebook, executed / notebook.name, {"profile": profile, "data": data})
            entries.write(entries.locate(marks[notebook]), True)
        finally:
            clock(settings, papers[notebook], notebook.stem, time.monotonic() - start)

    # A first run needs every core and much memory. A repeat only reads the cache, on one core.
    repeats = [n for n in notebooks if papers[n] and entries.locate(marks[n]).exists()]
    with ThreadPoolExecutor(min(cpu_count(), AT_ONCE)) as pool:
        list(pool.map(run_one, repeats))
    for notebook in notebooks:
        if notebook not in repeats:
            run_one(notebook)
        if paper := papers[notebook]:
            write_record(figures / paper, settings, paper, inputs[paper])
    _list_written(figures, began)
    if left_out:
        print(f"{left_out} in {figures}/")
    print(f"The executed notebooks are in {executed}/. Took {time.time() - began:,.0f} s.")
    if lacks_chrome:
        print(png.HOW_TO_GET_CHROME)
