"""`cxr-repro redraw`: every real table and figure that the committed results allow."""

from helpers.notebook.cells import RESULT, find_notebooks, run_cells
from helpers.notebook.results import REDRAWN
from helpers.places import home
from helpers.plots.index import write_index
from helpers.progress import progress


def run_results(only: list[str], profile: str) -> None:
    """Run the second part of each notebook."""
    for notebook in progress(find_notebooks(only), desc="Redrawing", unit=" notebooks"):
        list(run_cells(notebook, RESULT, profile=profile, results="real"))


def redraw(only: list[str]) -> None:
    run_results(only, "demo")
    print(f"Redrew the real results from stored predictions, into figures/{REDRAWN}/.")
    print(f"Open {write_index(home() / 'figures')}", flush=True)
