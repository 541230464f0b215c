"""Find and execute notebooks."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import nbformat
import papermill
from traitlets.config import Config

from helpers.errors import InputError
from helpers.notebook.session import UNATTENDED
from helpers.places import NOTEBOOKS, NUMBERED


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
    return nbformat.read(notebook, 4).metadata["cxr_repro"]["paper"]


def execute(notebook: Path, output: Path, parameters: dict[str, str | None]) -> Any:
    """Run a notebook on a fresh kernel, passing its progress bars on to the terminal."""
    output.parent.mkdir(parents=True, exist_ok=True)
    os.environ["JUPYTER_PATH"] = str(Path(sys.prefix, "share/jupyter"))  # our own kernel first
    os.environ[UNATTENDED] = "1"
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        return papermill.execute_notebook(
            notebook,
            output,
            parameters,
            kernel_name="python3",
            config=Config(KernelManager={"transport_encryption": "auto"}),
            # Shutting down interrupts the kernel, which on a busy machine logs that as an error.
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        cause = f"cell {error.exec_count}: {error.ename}: {error.evalue}"
        raise InputError(
            f"{notebook.name} failed in {cause}\nThe traceback is in {output}"
        ) from None
    except RuntimeError as error:  # nbclient's, for a kernel that died or never started
        raise InputError(f"{notebook.name} failed: {error}. Did memory run out?") from None
