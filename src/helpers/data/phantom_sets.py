"""Five phantom data sets, in the layouts of the real downloads and with their kinds of fault."""

import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from helpers.data.phantoms import Phantom, draw

VERSION = 1  # raise it whenever a file written here would change

Fault = Callable[[Image.Image, bool], Image.Image]  # told whether the picture is a mask


def _shrink(picture: Image.Image, share: float, surround: int) -> Image.Image:
    margin = round(picture.width * (1 - share) / 2)
    small = picture.resize((picture.width - 2 * margin, picture.height - 2 * margin))
    return ImageOps.expand(small, margin, surround)


def _framed(picture: Image.Image, mask: bool) -> Image.Image:
    return _shrink(picture, 0.7, 0)


def _washed_out(picture: Image.Image, mask: bool) -> Image.Image:
    return picture if mask else picture.point(lambda grey: min(255, 60 + grey * 5 // 4))


def _rotated(picture: Image.Image, mask: bool) -> Image.Image:
    return picture.rotate(90)


def _shrunken(picture: Image.Image, mask: bool) -> Image.Image:
    return _shrink(picture, 0.6, 0 if mask else 24)


def _inverted(picture: Image.Image, mask: bool) -> Image.Image:
    return picture if mask else picture.point(lambda grey: min(235, 255 - grey))


class Source(NamedTuple):
    root: str
    hospitals: tuple[int, ...]
    folders: dict[str, tuple[str, str]]  # class folder -> label, file name
    counts: dict[str, tuple[int, ...]]  # split -> films in each class folder
    faults: tuple[Fault, ...] = ()
    fault_rate: float = 0.0


SOURCES = {
    "covidqu": Source(
        "Infection Segmentation Data/Infection Segmentation Data",
        (0, 1),
        {
            "COVID-19": ("covid", "images/covid_{n}.png"),
            "Non-COVID": ("pneumonia", "images/non_COVID ({n}).png"),
            "Normal": ("normal", "images/Normal ({n}).png"),
        },
        {"Train": (80, 60, 60), "Val": (20, 15, 15), "Test": (40, 30, 30)},
        (_framed, _washed_out),
        0.05,
    ),
    "mostafiz": Source(
        "",
        (2,),
        {
            "COVID-19": ("covid", "covid-{n}.jpeg"),
            "Bacterial Pneumonia": ("pneumonia", "person{patient}_bacteria_{n}.jpeg"),
            "Viral Pneumonia": ("pneumonia", "person{patient}_virus_{n}.jpeg"),
            "Normal": ("normal", "IM-{patient:04}-{visit:04}.jpeg"),
        },
        {"": (30, 35, 35, 50)},
    ),
    "radiography": Source(
        "COVID-19_Radiography_Dataset",
        (3,),
        {
            "COVID": ("covid", "images/COVID-{n}.png"),
            "Viral Pneumonia": ("pneumonia", "images/Viral Pneumonia-{n}.png"),
            "Normal": ("normal", "images/Normal-{n}.png"),
            "Lung_Opacity": ("pneumonia", "images/Lung_Opacity-{n}.png"),
        },
        {"": (70, 50, 120, 3)},
        (_rotated, _shrunken, _inverted),
        0.06,
    ),
    "dataset2": Source(
        "Data",
        (4,),
        {
            "COVID19": ("covid", "COVID19({n}).jpg"),
            "PNEUMONIA": ("pneumonia", "PNEUMONIA({n}).jpg"),
            "NORMAL": ("normal", "NORMAL({n}).jpg"),
        },
        {"test": (15, 30, 20), "train": (2, 2, 2)},
        (_rotated, _shrunken, _inverted),
        0.05,
    ),
    "dataset3": Source(
        "",
        (5,),
        {
            "COVID19": ("covid", "COVID19({n}).jpg"),
            "PNEUMONIA": ("pneumonia", "person{patient}_bacteria_{n}.jpeg"),
            "NORMAL": ("normal", "IM-{patient:04}-{visit:04}.jpeg"),
            "TURBERCULOSIS": ("pneumonia", "Tuberculosis-{n}.png"),
        },
        {"test": (16, 28, 20, 2), "train": (2, 2, 2, 2)},
    ),
}

# From, to, byte-identical copies, altered copies. A copy takes the place of a film of its own.
COPIES = (
    ("covidqu/Train/COVID-19", "covidqu/Test/COVID-19", 1, 2),
    ("covidqu/Train/Non-COVID", "covidqu/Test/Non-COVID", 1, 1),
    ("covidqu/Train/Normal", "covidqu/Test/Normal", 1, 1),
    ("covidqu/Train/COVID-19", "mostafiz/COVID-19", 0, 3),
    ("covidqu/Train/Normal", "mostafiz/Normal", 0, 2),
    ("radiography/COVID", "dataset2/test/COVID19", 1, 2),
    ("radiography/Viral Pneumonia", "dataset2/test/PNEUMONIA", 0, 3),
    ("radiography/COVID", "dataset3/test/COVID19", 0, 2),
    ("radiography/Normal", "dataset3/test/NORMAL", 0, 2),
    ("radiography/Viral Pneumonia", "dataset2/test/NORMAL", 0, 1),  # the labels disagree
)


def write_phantoms(folder: Path, scale: float = 1.0, seed: int = 0, shortcut: bool = False) -> None:
    """Write the data sets under `folder`, with `scale` times the usual number of films."""
    rng, numbers = np.random.default_rng(seed), count(1)
    sound: dict[str, list[Path]] = {}  # by class folder, the films without a fault
    for name, source in SOURCES.items():
        for split, counts in source.counts.items():
            sizes = [max(2, round(films * scale)) for films in counts]
            faults = iter(_deal_faults(source, sum(sizes), rng))
            for (kind, (label, pattern)), films in zip(source.folders.items(), sizes, strict=True):
                kept = sound[Path(name, split, kind).as_posix()] = []
                for index in range(films):
                    n, fault = next(numbers), next(faults)
                    visit = int(name == "mostafiz" and label != "covid" and index % 16 == 1)
                    hospital, patient = source.hospitals[n % len(source.hospitals)], n - visit
                    film = draw(label, (seed << 32) + patient, hospital, 128, shortcut, visit)
                    file = pattern.format(n=n, patient=patient, visit=visit + 1)
                    path = folder / name / source.root / split / kind / file
                    _write_film(film, path, name, fault, disguised=index == 0 and split == "test")
                    if fault is None:
                        kept.append(path)
    _plant_copies(sound, scale, rng)


def _deal_faults(source: Source, films: int, rng: np.random.Generator) -> list[Fault | None]:
    """Space the faults evenly through a split, so that each class gets its share."""
    faults: list[Fault | None] = [None] * films
    number, offset = round(films * source.fault_rate), rng.random()
    for turn in range(number):
        faults[int((turn + offset) * films / number)] = source.faults[turn % len(source.faults)]
    return faults


def _write_film(film: Phantom, path: Path, name: str, fault: Fault | None, disguised: bool) -> None:
    def picture(pixels: np.ndarray) -> Image.Image:
        mask = pixels.dtype == bool
        drawn = Image.fromarray(pixels).convert("L")
        drawn = fault(drawn, mask) if fault else drawn
        return drawn.point(lambda grey: 255 * (grey > 127)) if mask else drawn

    image = picture(film.image)
    if name == "covidqu":
        _save(picture(film.lungs), _beside(path, "lung masks"))
        _save(picture(film.lesions), _beside(path, "infection masks"))
    elif name == "radiography":
        mask = picture(film.lungs).resize((110, 110), Image.Resampling.NEAREST)
        _save(mask.convert("RGB"), _beside(path, "masks"))
    elif name == "dataset3":
        image = image.resize((156, 128))
    if name == "dataset2" and disguised:
        _save(image.convert("RGBA"), path, "PNG")
    else:
        _save(image, path)


def _plant_copies(sound: dict[str, list[Path]], scale: float, rng: np.random.Generator) -> None:
    for origin, target, *counts in COPIES:
        exact, altered = (int(np.ceil(copies * scale)) for copies in counts)
        for turn in range(min(exact + altered, len(sound[origin]), len(sound[target]) - 1)):
            original, copy = sound[origin].pop(), sound[target].pop()
            if turn < exact:
                shutil.copyfile(original, copy)
            else:
                _save(_altered(original, copy, rng), copy)
            for masks in ("lung masks", "infection masks"):
                if _beside(copy, masks).exists():
                    shutil.copyfile(_beside(original, masks), _beside(copy, masks))


def _altered(original: Path, replaced: Path, rng: np.random.Generator) -> Image.Image:
    """Resampled and a little darker, at the size of the film that it replaces."""
    side, shift = int(rng.integers(96, 120)), int(rng.integers(2, 7))
    with Image.open(original) as picture, Image.open(replaced) as old:
        return (
            picture.resize((side, side)).resize(old.size).point(lambda grey: max(0, grey - shift))
        )


def _beside(image: Path, masks: str) -> Path:
    return image.parent.parent / masks / image.name


def _save(picture: Image.Image, path: Path, kind: str | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, kind, quality=90, compress_level=1)
