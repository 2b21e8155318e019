"""Print text on worn pages, and read it back with Tesseract."""

import hashlib
import io
import os
import subprocess
import textwrap
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from hf_firo._files import write_text

CACHE = Path.home() / ".cache/hf-firo/pages"
LINES_PER_PAGE, LINE_LENGTH = 30, 72
# Pages are drawn this much larger than they are scanned.
_OVERSAMPLING = 3


class Wear(NamedTuple):
    size: int  # of the type, in the scan's pixels
    blur: float  # in the scan's pixels
    speckle: float  # the standard deviation of a pixel's grey, where black to white is 1
    ink: float  # above 0 strokes swell and touch; below 0 they thin and break


def random_wear(random: Random) -> Wear:
    """From a fair scan to a poor one: Tesseract misreads about a tenth of the words, and far more in thin type."""
    size = random.randint(13, 19)
    return Wear(size, size * random.uniform(0.045, 0.065), random.uniform(0.05, 0.11), random.uniform(-0.12, 0.15))


def wrapped(paragraphs: Iterable[str]) -> list[str]:
    return [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, LINE_LENGTH, break_on_hyphens=False)]


def render_page(lines: list[str], font_file: str, wear: Wear) -> Image.Image:
    """Pillow looks for `font_file` among the system's fonts."""
    size = wear.size * _OVERSAMPLING
    font, leading = ImageFont.truetype(font_file, size), round(1.4 * size)
    page = Image.new("L", (round(max(map(font.getlength, lines))) + 4 * size, leading * len(lines) + 4 * size), 255)
    draw = ImageDraw.Draw(page)
    for number, line in enumerate(lines):
        draw.text((2 * size, 2 * size + number * leading), line, font=font, fill=0)
    grey = np.asarray(page.reduce(_OVERSAMPLING).filter(ImageFilter.GaussianBlur(wear.blur))) / 255
    grey = grey ** np.exp(4 * wear.ink)
    grey += np.random.default_rng(0).normal(0, wear.speckle, grey.shape)
    return Image.fromarray((255 * grey.clip(0, 1)).astype(np.uint8))


def read_page(page: Image.Image) -> str:
    image = io.BytesIO()
    page.save(image, "PNG", compress_level=1)
    # Page segmentation mode 6 takes the page for one block of text.
    command = ["tesseract", "stdin", "stdout", "-l", "eng", "--psm", "6"]
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(
        command, input=image.getvalue(), env=environment, capture_output=True, check=True
    ).stdout.decode()


def scanned(lines: list[str], font_file: str, wear: Wear, cache: Path) -> str:
    """What Tesseract reads on the page. Readings are kept in the folder `cache`, as each takes seconds."""
    path = cache / f"{hashlib.sha256(ascii((lines, font_file, wear)).encode()).hexdigest()}.txt"
    if not path.exists():
        write_text(path, read_page(render_page(lines, font_file, wear)))
    return path.read_text("utf-8")
