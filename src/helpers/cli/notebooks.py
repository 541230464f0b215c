"""Execute a notebook on a kernel of its own."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import papermill
from traitlets.config import Config

from helpers.errors import InputError
from helpers.kernel import UNATTENDED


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
