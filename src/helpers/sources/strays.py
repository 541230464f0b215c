"""Images that came along with the X-rays: a folder unpacked twice, and a disc's viewer."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from helpers.cache import kept_id
from helpers.sources.tree import Found, Listing

PROGRAMS = {".exe", ".dll", ".jar", ".dylib", ".so"}
LARGEST_LOGO = 500_000  # bytes
SMALLEST_XRAY = 64  # pixels a side


def _same(first: Path, second: Path) -> bool:
    try:
        return first.stat().st_size == second.stat().st_size and kept_id(first) == kept_id(second)
    except OSError:
        return False


def second_copies(xrays: list[Found]) -> pd.Index:
    """The X-rays of any folder whose every file also lies, at the same path, in its parent."""
    paths = {(*xray.parts, xray.path.name): xray.path for xray in xrays}
    inside = defaultdict(list)
    for number, xray in enumerate(xrays):
        for depth in range(len(xray.parts)):
            twin = paths.get((*xray.parts[:depth], *xray.parts[depth + 1 :], xray.path.name))
            inside[xray.parts[: depth + 1]].append((number, twin))
    repeated = {
        number
        for files in inside.values()
        if all(twin and _same(xrays[number].path, twin) for number, twin in files)
        for number, _ in files
    }
    return pd.Index(sorted(repeated), dtype=int)


def _is_artwork(path: Path) -> bool:
    """Whether an image is tiny, coloured or nearly all of a few flat shades."""
    try:
        if path.stat().st_size > LARGEST_LOGO:
            return False
        with Image.open(path) as image:
            if min(image.size) < SMALLEST_XRAY:
                return True
            small = np.asarray(image.resize((64, 64), Image.Resampling.NEAREST).convert("RGB"))
    except Exception:  # A damaged file is reported when the X-rays are read.
        return False
    shades = np.sort(np.bincount(small[..., 1].ravel()))
    return bool(shades[-4:].sum() > 0.9 * shades.sum() or (np.ptp(small, axis=2) > 80).mean() > 0.1)


def viewer_images(listing: Listing, dicoms: pd.Index) -> pd.Index:
    """Where there are DICOM files: the other images on a disc with a DICOMDIR, in a program's
    folder, or that are artwork.
    """
    if dicoms.empty:
        return dicoms
    with_dicoms = {folder for number in dicoms for folder in listing.xrays[number].path.parents}
    folders = {
        path.parent
        for path in listing.others
        if path.name.upper() == "DICOMDIR"
        or (path.suffix.lower() in PROGRAMS and path.parent not in with_dicoms)
    }
    others = pd.RangeIndex(len(listing.xrays)).difference(dicoms)
    paths = (listing.xrays[number].path for number in others)
    foreign = [
        path.suffix.lower() not in ("", ".dcm", ".dicom")  # these may be damaged X-rays
        and (not folders.isdisjoint(path.parents) or _is_artwork(path))
        for path in paths
    ]
    return others[np.array(foreign, bool)]
