"""Find a notebook, and run its method or its result in this process."""

import contextlib
import io
import json
import linecache
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from helpers.errors import InputError
from helpers.places import NOTEBOOKS, NUMBERED

RESULT = "result"  # the tag of the heading at which a notebook's second part starts
SKIPPED = {"setup", "interactive", "preview"}  # tags of the cells that only a reader needs


def find_notebooks(only: list[str]) -> list[Path]:
    """All numbered notebooks, or those in `only`, in order; the summary of the rest comes last."""
    found = {path.name[:2]: path for path in sorted(NOTEBOOKS.glob(NUMBERED))}
    numbers = [Path(name).name.split("_")[0].zfill(2) for text in only for name in text.split(",")]
    if unknown := [number for number in numbers if number not in found]:
        raise InputError(f"No notebook {unknown[0]}. There are: {' '.join(found)}")
    chosen = [path for number, path in found.items() if number in numbers or not only]
    return sorted(chosen, key=lambda path: paper_of(path) is None)


def paper_of(notebook: Path) -> str | None:
    """The folder of figures/<profile>/ that the notebook writes to, from its metadata."""
    return json.loads(notebook.read_bytes())["metadata"]["cxr_repro"]["paper"]


def code_of(notebook: Path, skipped: Set[str] = SKIPPED) -> dict[str, list[str]]:
    """The code cells of each part: "parameters", "method" and "result"."""
    parts: dict[str, list[str]] = {"parameters": [], "method": [], RESULT: []}
    part = "method"
    for cell in json.loads(notebook.read_bytes())["cells"]:
        tags = set(cell["metadata"].get("tags", []))
        part = RESULT if RESULT in tags else part
        if cell["cell_type"] == "code" and not tags & skipped:
            parts["parameters" if "parameters" in tags else part].append("".join(cell["source"]))
    return parts


def run_cells(
    notebook: Path, part: str, skipped: Set[str] = SKIPPED, /, **parameters: object
) -> Iterator[dict[str, Any]]:
    """Run one part without printing, and yield the notebook's variables after each cell."""
    code = code_of(notebook, skipped)
    variables: dict[str, Any] = {"__name__": "__main__"}
    exec("\n".join(code["parameters"]), variables)
    variables |= parameters
    for number, cell in enumerate(code[part], 1):
        source = TransformerManager().transform_cell(cell)
        name = f"{notebook.name}, cell {number} of its {part}"
        linecache.cache[name] = len(source), None, source.splitlines(True), name  # for tracebacks
        with contextlib.redirect_stdout(io.StringIO()):
            exec(compile(source, name, "exec"), variables)
        yield variables
