"""`cxr-repro run`: check the inputs, execute the notebooks, and list what they wrote."""

import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from helpers.audit import inputs as audit
from helpers.commands.notebooks import (
    execute,
    find_notebooks,
    paper_of,
    require_demo,
    store_outputs,
)
from helpers.commands.record import clock, describe_inputs, write_record
from helpers.errors import InputError
from helpers.figures import png
from helpers.models import ensemble, multilevel
from helpers.places import home
from helpers.profiles import load_profile
from helpers.settings import Settings

PAPERS: dict[str, Any] = {"ensemble": ensemble, "multilevel": multilevel, "audit": audit}


def _check_inputs(settings: Settings, papers: list[str]) -> dict[str, dict[str, Any]]:
    """Fetch all weights and open every image, so that bad input stops us before any training."""
    print(f"Profile {settings.name}: checking the weights and the images", flush=True)
    networks = {paper: PAPERS[paper].find_networks(settings) for paper in papers}
    inputs = {
        paper: describe_inputs(PAPERS[paper].load_xrays(settings), networks[paper])
        for paper in papers
    }
    for paper, described in inputs.items():
        for title, data in described["data"].items():
            counts = ", ".join(f"{count:,} {label}" for label, count in data["images"].items())
            print(f"  {paper}, {title}: {counts}", flush=True)
    return inputs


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
    settings, notebooks = load_profile(profile, data), find_notebooks(only)
    papers = {notebook: paper_of(notebook) for notebook in notebooks}
    inputs = _check_inputs(settings, [*filter(None, dict.fromkeys(papers.values()))])
    lacks_chrome = png.wanted() and not png.get_chrome()
    figures, executed = home() / "figures" / settings.name, home() / "runs" / settings.name
    for number, (notebook, paper) in enumerate(papers.items(), 1):
        print(f"[{number}/{len(notebooks)}] {notebook.stem}", flush=True)
        start = time.monotonic()
        try:
            execute(notebook, executed / notebook.name, {"profile": profile, "data": data})
        finally:
            clock(settings, paper, notebook.stem, time.monotonic() - start)
        if paper:
            write_record(figures / paper, settings, paper, inputs[paper])
    _list_written(figures, began)
    print(f"The executed notebooks are in {executed}/. Took {time.time() - began:,.0f} s.")
    if lacks_chrome:
        print(png.HOW_TO_GET_CHROME)


def refresh(only: list[str]) -> None:
    """Execute the notebooks as they are, under the demo profile, and keep their outputs."""
    if not (png.wanted() and png.get_chrome()):
        raise InputError("Refreshing needs Chrome or Chromium, to draw the notebooks' pictures")
    for notebook in find_notebooks(only):
        print(notebook.stem, flush=True)
        require_demo(notebook)
        store_outputs(execute(notebook, home() / "runs" / "demo" / notebook.name, {}), notebook)
