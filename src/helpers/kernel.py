"""Who is running this code: a reader in a notebook, or a program."""

import os
import sys

UNATTENDED = "CXR_REPRO_UNATTENDED"  # set by whatever executes notebooks with no browser


def is_watched() -> bool:
    """Whether this is a notebook's kernel, with a reader's browser at the other end."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and UNATTENDED not in os.environ
