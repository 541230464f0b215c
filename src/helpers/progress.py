"""One progress bar for notebooks and the terminal. Work of under two seconds shows none."""

import io
import threading
from html import escape
from typing import Any

from tqdm import tqdm

from helpers.kernel import is_watched

# tqdm's own lock is a named semaphore, which a stopped kernel would leave behind.
tqdm.set_lock(threading.RLock())


class _NotebookBar(tqdm):
    """The same line of text in a widget, which goes when the work is done. On stderr it would
    leave a pink strip behind.
    """

    line: Any = None

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        import ipywidgets
        from IPython.display import display

        if msg is None:
            if self.line is None:
                self.line = ipywidgets.HTML()
                self.output = display(self.line, display_id=True)
            self.line.value = f"<pre>{escape(str(self))}</pre>"
        elif self.line is not None:
            self.output.update({"text/html": ""}, raw=True)  # so that no dead widget is saved
            self.line.close()
            self.line = None


def progress(*iterable: Any, **options: Any) -> tqdm:
    options = {"delay": 2, "leave": False, "mininterval": 1, "ncols": 100} | options
    if is_watched():
        return _NotebookBar(*iterable, **options | {"file": io.StringIO(), "ascii": False})
    return tqdm(*iterable, **options)
