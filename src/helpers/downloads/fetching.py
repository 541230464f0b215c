"""Fetch a file once and keep it, for the data sets and the weights alike."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from tqdm.utils import CallbackIOWrapper

from helpers.progress import progress


def downloads_folder() -> Path:
    import pooch

    return Path(pooch.os_cache("cxr-repro"))


def keep(name: str, make: Callable[[Path], Path]) -> Path:
    """The file or folder `name` among the downloads, which is there whole or not at all.

    If it is missing, `make` builds it inside the scratch folder that it is given, and returns it.
    """
    kept, scratch = downloads_folder() / name, downloads_folder() / f"{name}.partial"
    if kept.exists():
        return kept
    kept.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{kept}.lock"):
        if not kept.exists():  # another process may have made it while this one waited
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
            scratch.mkdir()
            try:
                make(scratch).rename(kept)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return kept


def fetch(address: str, path: Path, sha256: str | None = None) -> Path:
    """Download one file to `path`, showing progress."""
    import pooch

    pooch.get_logger().setLevel("WARNING")  # its advice on hashes is not for our users
    with progress(desc=f"Downloading {path.name}", unit="B", unit_scale=True) as bar:

        def downloader(url: str, temporary: str, _: object) -> None:
            # Counted as written: pooch hides a bar of unknown length, and GitHub may give none.
            with open(temporary, "wb") as file:
                counted = CallbackIOWrapper(bar.update, file, "write")
                pooch.HTTPDownloader(chunk_size=2**16)(url, counted, None)

        return Path(pooch.retrieve(address, sha256, path.name, path.parent, downloader=downloader))


def cause(error: BaseException) -> str:
    """Why a download failed, in a few words. The clients wrap the reason in layers of advice."""
    while True:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return f"the server answered {status}"
        if (inner := error.__cause__ or error.__context__) is None:
            return re.split(r"\n|\. ", str(error).strip())[0] or type(error).__name__
        error = inner
