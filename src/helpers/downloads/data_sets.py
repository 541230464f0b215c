"""Download each data set once, and keep it so that later runs need no network."""

import zipfile
from pathlib import Path

from filelock import FileLock

from helpers.downloads.fetching import cause, downloads_folder, fetch, keep
from helpers.errors import InputError
from helpers.progress import progress

KAGGLE = "https://www.kaggle.com/datasets/"

# The versions are pinned because kagglehub otherwise asks Kaggle even for what it has kept.
# docs/data.md credits the curators.
SOURCES = {
    "covidqu": KAGGLE + "anasmohammedtahir/covidqu/versions/7",
    "mostafiz": "https://github.com/rafid909/Chest-X-ray",
    "radiography": KAGGLE + "tawsifurrahman/covid19-radiography-database/versions/5",
    "dataset2": KAGGLE + "prashant268/chest-xray-covid19-pneumonia/versions/2",
    "dataset3": KAGGLE + "jtiptj/chest-xray-pneumoniacovid19tuberculosis/versions/1",
}


def _from_kaggle(handle: str) -> Path:
    import kagglehub
    from kagglehub import cache
    from kagglehub.handle import parse_dataset_handle

    dataset = parse_dataset_handle(handle)
    downloads_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(downloads_folder() / f"{dataset.dataset}.lock"):
        # kagglehub's mark of completion outlives a deleted folder, and would vouch for a half one.
        if not Path(cache.get_cached_path(dataset)).exists():
            cache.mark_as_incomplete(dataset)
        try:
            return Path(kagglehub.dataset_download(handle))
        except Exception as error:
            # Keep an interrupted archive to resume it, but not a broken one, which would be reused.
            if not isinstance(error, OSError):
                Path(cache.get_cached_archive_path(dataset)).unlink(missing_ok=True)
            raise


def _from_github(name: str, repository: str) -> Path:
    def unpack(scratch: Path) -> Path:
        path = fetch(f"{repository}/archive/HEAD.zip", scratch / f"{name}.zip")
        with zipfile.ZipFile(path) as archive:
            archive.extractall(scratch / name, progress(archive.namelist(), desc="Unpacking"))
        return scratch / name

    return keep(name, unpack)


def download(name: str) -> Path:
    """The data set's folder, laid out as its archive unpacks."""
    if name not in SOURCES:
        raise InputError(
            f"No download is known for the data set {name}, only for {', '.join(SOURCES)}. "
            f"Put it in DIR/{name} and pass --data DIR."
        )
    address = SOURCES[name]
    try:
        if address.startswith(KAGGLE):
            return _from_kaggle(address.removeprefix(KAGGLE))
        return _from_github(name, address)
    except Exception as error:  # the clients and the archive readers share no base class
        raise InputError(
            f"Cannot download the data set {name} from {address} ({cause(error)}). "
            f"Try again, or unpack it yourself into DIR/{name} and pass --data DIR."
        ) from error
