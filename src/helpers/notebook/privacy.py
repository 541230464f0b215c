"""Keep real X-rays and their file names out of a notebook's file, which git may track."""

import sys

import ipywidgets
from IPython import get_ipython
from IPython.core import page
from IPython.display import display

from helpers.kernel import is_watched

NOTICE = "Outputs from here on may show real X-rays, so they are shown but not saved in this file."


def _divert_cell(_: object = None) -> None:
    """Send all that the running cell still puts out to a widget, whose contents are not saved.
    The widget never lets go, so it also gets the traceback, and what a thread prints later.
    """
    sys.stdout.flush()
    sys.stderr.flush()
    request = get_ipython().get_parent()["header"]["msg_id"]
    output = ipywidgets.Output()
    display(output)
    output.msg_id = request


def keep_outputs_unsaved() -> None:
    """From now until the kernel restarts, JupyterLab shows every output and saves none. Colab
    saves to the reader's own Drive and `cxr-repro run` to runs/, so there it does nothing.
    """
    if not is_watched() or "google.colab" in sys.modules:
        return
    shell = get_ipython()
    if _divert_cell not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _divert_cell)
        # The answer to `name?` quotes the value, and would otherwise go round the widget.
        shell.set_hook("show_in_pager", page.as_hook(page.display_page), 0)
        _divert_cell()
    print(NOTICE)
