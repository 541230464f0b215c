"""What the cxr-repro notebooks share. Data and imports flow one way:

sources -> data -> networks -> features -> models -> results -> audit -> figures
"""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "read_xray": "helpers.images.reader",
    "glcm_features": "helpers.fast.glcm",
    "select_mrmr": "helpers.fast.mrmr",
}
__all__ = ["glcm_features", "read_xray", "select_mrmr"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    if name not in _PUBLIC:
        raise AttributeError(f"module 'helpers' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)
