"""Where a model looks in one file."""

import io
import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from helpers.audit.heat import scaled_heat
from helpers.fast.occlusion import occlusion
from helpers.images.pixels import resize
from helpers.images.reader import read_xray
from helpers.lungs.model import LungModel
from helpers.lungs.outlines import LEGEND, outlined
from helpers.plots.heat import tinted
from helpers.stronger.screening import AnyModel, named

SIDE, LINE, LETTERS = 512, 18, 70  # the picture's pixels, a caption line's, and its letters


def _captioned(picture: Image.Image, *sentences: str) -> Image.Image:
    lines = [line for sentence in sentences for line in textwrap.wrap(sentence, LETTERS)]
    page = Image.new("RGB", (SIDE, picture.height + LINE * len(lines) + 8))
    page.paste(picture, ((SIDE - picture.width) // 2, 0))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(LINE - 5)
    for number, line in enumerate(lines):
        pen.text((6, picture.height + 4 + number * LINE), line, "white", font)
    return page


def explained(model: AnyModel, path: str, label: str) -> bytes:
    """A PNG of the X-ray that names the model. The lung model's outlines what it found. Another's
    is tinted where hiding it most weakens the case for `label`.
    """
    image = read_xray(path)
    small = ImageOps.contain(Image.fromarray(image), (SIDE, SIDE))
    if isinstance(model, LungModel):
        answer, maps = model.look_at(image)
        picture = Image.fromarray(outlined(np.asarray(small), maps))
        says = f"{label}: {answer['opacity_share']:.0%} opaque; {LEGEND}"
    else:
        maps = scaled_heat(occlusion(model.logits, resize(image, model.size), 0.2, 0.1))
        heat = tinted(resize(image, SIDE), maps[model.classes.index(label)])
        picture, says = Image.fromarray(heat).resize(small.size), f"{label}: its evidence is tinted"
    _captioned(picture, says, named(model)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
