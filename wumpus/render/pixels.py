"""A picture as pixels."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from wumpus.render.shapes import PAPER, Box, Disc, Inset, Label, Picture, Polygon

_ZOOM = 2  # drawn large and then shrunk, for smooth edges


def pixels(picture: Picture) -> Image.Image:
    image = Image.new("RGB", (_ZOOM * round(picture.width), _ZOOM * round(picture.height)), PAPER)
    _paint(ImageDraw.Draw(image), picture, 0, 0)
    return image.reduce(_ZOOM)


def _paint(brush: ImageDraw.ImageDraw, picture: Picture, left: float, top: float) -> None:
    def at(x: float, y: float) -> tuple[float, float]:
        return _ZOOM * (left + x), _ZOOM * (top + y)

    for shape in picture.shapes:
        match shape:
            case Box(x, y, width, height, colour):
                brush.rectangle([at(x, y), at(x + width - 1 / _ZOOM, y + height - 1 / _ZOOM)], colour)
            case Disc(x, y, radius, colour):
                brush.ellipse([at(x - radius, y - radius), at(x + radius, y + radius)], colour)
            case Polygon(corners, colour):
                brush.polygon([at(*corner) for corner in corners], colour)
            case Label(x, y, text, size, colour):
                brush.text(at(x, y), " ".join(text.split()), colour, _font(round(_ZOOM * size)), anchor="mm")
            case Inset(x, y, inner):
                _paint(brush, inner, left + x, top + y)


@lru_cache(maxsize=32)
def _font(size: int) -> Any:
    return ImageFont.load_default(max(size, 1))
