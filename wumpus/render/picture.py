"""A picture as a list of shapes, and its two forms: SVG and pixels.

Boards, heat maps and search trees are each drawn once, as shapes, and so look the same in a notebook, in a
report and in an animation. Lengths are in pixels, from the top left corner, and y grows downward.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from PIL import Image, ImageDraw

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
VERMILION = "#d55e00"
SKY = "#56b4e9"
PURPLE = "#cc79a7"

# From black to white.
INK = "#222222"
GREY = "#777777"
MIST = "#cccccc"
PAPER = "#ffffff"

GAP = 12  # between pictures that stand side by side

_CAPTION_HEIGHT = 22
_CAPTION_SIZE = 13
_SIZE_PER_CHARACTER_WIDTH = 1.85  # of a sans-serif font, on average
_ZOOM = 2  # pixels are drawn large and then shrunk, for smooth edges


class Box(NamedTuple):
    """A filled rectangle, with its top left corner at (x, y)."""

    x: float
    y: float
    width: float
    height: float
    colour: str


class Disc(NamedTuple):
    """A filled circle, centred on (x, y)."""

    x: float
    y: float
    radius: float
    colour: str


class Polygon(NamedTuple):
    """A filled polygon."""

    corners: Sequence[tuple[float, float]]
    colour: str


class Label(NamedTuple):
    """Text, centred on (x, y)."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK


class Inset(NamedTuple):
    """Another picture, with its top left corner at (x, y)."""

    x: float
    y: float
    picture: Picture


Shape = Box | Disc | Polygon | Label | Inset


class Picture(NamedTuple):
    """Shapes, of which the later ones cover the earlier."""

    width: float
    height: float
    shapes: Sequence[Shape]


def beside(*pictures: Picture) -> Picture:
    """Return the pictures in a row, with their tops aligned."""
    insets = []
    x = 0.0
    for picture in pictures:
        insets.append(Inset(x, 0, picture))
        x += picture.width + GAP
    return Picture(x - GAP, max(picture.height for picture in pictures), insets)


def stacked(*pictures: Picture) -> Picture:
    """Return the pictures in a column, centred."""
    width = max(picture.width for picture in pictures)
    insets = []
    y = 0.0
    for picture in pictures:
        insets.append(Inset((width - picture.width) / 2, y, picture))
        y += picture.height
    return Picture(width, y, insets)


def caption(text: str, width: float) -> Picture:
    """Return one line of text as a picture, in smaller type if it would not fit the width."""
    size_that_fits = _SIZE_PER_CHARACTER_WIDTH * width / max(len(text), 1)
    label = Label(width / 2, _CAPTION_HEIGHT / 2, text, min(_CAPTION_SIZE, size_that_fits))
    return Picture(width, _CAPTION_HEIGHT, [label])


def tint(colour: str, strength: float) -> str:
    """Return a colour between the paper's white, at strength 0, and the given colour, at 1."""
    channels = [round(255 - strength * (255 - channel)) for channel in bytes.fromhex(colour[1:])]
    return "#" + "".join(f"{channel:02x}" for channel in channels)


def svg(picture: Picture, description: str) -> str:
    """Return the picture as an SVG element. Screen readers say the `description`."""
    width, height = f"{picture.width:.0f}", f"{picture.height:.0f}"
    paper = Box(0, 0, picture.width, picture.height, PAPER)  # so that it reads on a dark page too
    elements = "".join(map(_svg_element, [paper, *picture.shapes]))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(description)}" '
        f'font-family="sans-serif" text-anchor="middle">{elements}</svg>'
    )


def _svg_element(shape: Shape) -> str:
    match shape:
        case Box(x, y, width, height, colour):
            return f'<path d="M{x:.5g} {y:.5g}h{width:.5g}v{height:.5g}h{-width:.5g}z" fill="{colour}"/>'
        case Disc(x, y, radius, colour):
            return f'<circle cx="{x:.5g}" cy="{y:.5g}" r="{radius:.3g}" fill="{colour}"/>'
        case Polygon(corners, colour):
            points = " ".join(f"{x:.5g},{y:.5g}" for x, y in corners)
            return f'<polygon points="{points}" fill="{colour}"/>'
        case Label(x, y, text, size, colour):
            baseline = y + 0.35 * size
            place = f'x="{x:.5g}" y="{baseline:.5g}"'
            return f'<text {place} font-size="{size:.3g}" fill="{colour}">{escape(text)}</text>'
        case Inset(x, y, picture):
            elements = "".join(map(_svg_element, picture.shapes))
            return f'<g transform="translate({x:.5g} {y:.5g})">{elements}</g>'


def pixels(picture: Picture) -> Image.Image:
    """Return the picture as an RGB image."""
    from PIL import Image, ImageDraw  # slow to import, and most runs draw no pixels

    image = Image.new("RGB", (_ZOOM * round(picture.width), _ZOOM * round(picture.height)), PAPER)
    _paint(ImageDraw.Draw(image), picture, left=0, top=0)
    return image.reduce(_ZOOM)


def _paint(brush: ImageDraw.ImageDraw, picture: Picture, left: float, top: float) -> None:
    def zoomed(x: float, y: float) -> tuple[float, float]:
        return _ZOOM * (left + x), _ZOOM * (top + y)

    for shape in picture.shapes:
        match shape:
            case Box(x, y, width, height, colour):
                last_pixel = zoomed(x + width - 1 / _ZOOM, y + height - 1 / _ZOOM)
                brush.rectangle([zoomed(x, y), last_pixel], colour)
            case Disc(x, y, radius, colour):
                brush.ellipse([zoomed(x - radius, y - radius), zoomed(x + radius, y + radius)], colour)
            case Polygon(corners, colour):
                brush.polygon([zoomed(x, y) for x, y in corners], colour)
            case Label(x, y, text, size, colour):
                one_line = " ".join(text.split())
                brush.text(zoomed(x, y), one_line, colour, _font(round(_ZOOM * size)), anchor="mm")
            case Inset(x, y, inner):
                _paint(brush, inner, left + x, top + y)


@lru_cache(maxsize=32)
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(max(size, 1))
