"""Where a model looks in one file."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from PIL.PngImagePlugin import PngInfo

from helpers.fast.occlusion import inpainted, occlusion
from helpers.images.pixels import resize
from helpers.images.reader import read_xray
from helpers.lungs.model import LungModel
from helpers.lungs.outlines import LEGEND, outlined
from helpers.plots.heat import for_and_against
from helpers.plots.style import lines_within
from helpers.stronger.screening import AnyModel, named

SIDE, LINE = 512, 18  # pixels of the picture, and of a line of its caption
SLIGHT = 0.1  # a change in log-odds that moves a probability by 2.5 points at most
NARROWEST = 0.25  # the scale's least reach, so that noise stays faint
FONT = ImageFont.load_default(LINE - 5)


def _scale(reach: float) -> Image.Image:
    values = np.tile(np.linspace(-1, 1, SIDE), (LINE, 1))
    bar = Image.fromarray(for_and_against(np.full(values.shape, 70), values))
    pen = ImageDraw.Draw(bar)
    pen.text((6, LINE / 2), f"-{reach:.2f} against", "white", FONT, "lm")
    pen.text((SIDE / 2, LINE / 2), "0", "white", FONT, "mm")
    pen.text((SIDE - 6, LINE / 2), f"for +{reach:.2f}", "white", FONT, "rm")
    return bar


def _captioned(pictures: list[Image.Image], sentences: list[str]) -> bytes:
    """A PNG of the pictures, one under the other. Its caption is also its `Description`."""
    lines = [line for sentence in sentences for line in lines_within(sentence, SIDE - 12)]
    tops = np.cumsum([0, *(picture.height for picture in pictures)])
    page = Image.new("RGB", (SIDE, tops[-1] + LINE * len(lines) + 8))
    for picture, top in zip(pictures, tops, strict=False):
        page.paste(picture, ((SIDE - picture.width) // 2, top))
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((6, tops[-1] + 4 + number * LINE), line, "white", FONT)
    (caption := PngInfo()).add_text("Description", "\n".join(sentences))
    page.save(file := io.BytesIO(), "PNG", pnginfo=caption)
    return file.getvalue()


def explained(model: AnyModel, path: str, label: str) -> bytes:
    """A PNG of the X-ray that names the model. The lung model's outlines what it found. Another's
    shows where hiding a patch weakens the case for `label`, and where it strengthens it.
    """
    image = read_xray(path)
    small = ImageOps.contain(Image.fromarray(image), (SIDE, SIDE))
    if isinstance(model, LungModel):
        answer, maps = model.look_at(image)
        says = f"{label}: {answer['opacity_share']:.0%} opaque; {LEGEND}"
        picture = Image.fromarray(outlined(np.asarray(small), maps))
        return _captioned([picture], [says, named(model)])
    maps = occlusion(model.logits, resize(image, model.size), 0.2, 0.1, inpainted)
    falls = Image.fromarray(maps[model.classes.index(label)].astype(np.float32))
    evidence = np.asarray(falls.resize(small.size, Image.Resampling.BILINEAR))
    reach = max(peak := float(np.abs(evidence).max()), NARROWEST)
    picture = Image.fromarray(for_and_against(np.asarray(small), evidence / reach))
    sentences = [f"{label}: evidence for is orange and against is blue, in log-odds"]
    if peak < SLIGHT:
        sentences.append("Hardly any evidence in one place: no patch matters much to this answer")
    return _captioned([picture, _scale(reach)], [*sentences, named(model)])
