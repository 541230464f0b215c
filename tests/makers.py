"""Small inputs that several test files need."""

import numpy as np
import pandas as pd
from PIL import Image
from pydicom import Dataset, uid

from helpers.data.manifest import identify, load_manifest
from helpers.data.splits import clusters
from helpers.own_data import complete
from helpers.settings.profiles import own_profile

CLASSES = ["covid", "pneumonia", "normal"]


def texture(seed, size=64):
    coarse = np.random.default_rng(seed).integers(30, 220, (16, 16), dtype=np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((size, size), Image.Resampling.BICUBIC))


def write_images(root, names, first_seed=0):
    for seed, name in enumerate(names, first_seed):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(texture(seed)).save(root / name, "PNG")


def write_dicom(path, seed, **fields):
    dataset = Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.ComputedRadiographyImageStorage, "1.2.3"
    dataset.set_pixel_data(texture(seed), "MONOCHROME2", 8)
    dataset.update(fields)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)


def own_settings(*sources, **options):
    return complete(own_profile(list(sources), "demo", options), to_train=False)


def own_xrays(*sources, **options):
    settings = own_settings(*sources, **options)
    return load_manifest(settings, settings.audit.datasets)


def manifest(counts, **columns):
    """Rows without files, with so many of each class."""
    labels = np.repeat(CLASSES, counts)
    ids = [f"{number:020x}" for number in range(len(labels))]
    fixed = {"id": ids, "file": ids, "group": ids, "dataset": "made up", "patient": None}
    xrays = pd.DataFrame(fixed | {"label": pd.Categorical(labels, CLASSES)} | columns)
    return xrays if "cluster" in xrays else xrays.assign(cluster=clusters(xrays))


def on_disk(root, images, labels, **columns):
    paths = [str(root / f"{number}.png") for number in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    xrays = manifest([len(paths), 0, 0], **columns)
    return xrays.assign(path=paths, id=identify(paths), label=pd.Categorical(labels, CLASSES))


def predictions(truth, probabilities, **columns):
    table = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in CLASSES])
    fixed = {"dataset": "made up", "file": table.index, "seen": False, "leaked": False}
    return table.assign(label=np.take(CLASSES, truth), **(fixed | columns))


def profile(folder, text, name="mine"):
    (path := folder / f"{name}.yaml").write_text(text)
    return path


def made_by(number, *names, profile="demo"):
    """What a notebook saves, as a later one would get it."""
    from helpers.notebook import Run

    return Run(number, str(profile)).load(number, *names)


def variables_of(number, until=None, profile="demo"):
    """A notebook's variables after its method, or as soon as `until` is one of them."""
    from helpers.notebook.cells import find_notebooks, run_cells

    for variables in run_cells(*find_notebooks([number]), "method", profile=str(profile)):
        if until in variables:
            break
    return variables
