"""Where the stronger model looks in one file."""

import io

from PIL import Image, ImageOps

from helpers.audit.heat import scaled_heat
from helpers.fast.occlusion import occlusion
from helpers.images.pixels import resize
from helpers.images.reader import read_xray
from helpers.plots.heat import tinted
from helpers.stronger.model import Model


def explained(model: Model, path: str, label: str) -> bytes:
    """A PNG of the X-ray, tinted where hiding it most weakens the model's case for `label`."""
    image = read_xray(path)
    maps = scaled_heat(occlusion(model.logits, resize(image, model.size), patch=0.2, stride=0.1))
    picture = Image.fromarray(tinted(resize(image, 512), maps[model.classes.index(label)]))
    shape = ImageOps.contain(Image.fromarray(image), picture.size).size
    picture.resize(shape).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
