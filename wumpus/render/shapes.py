"""A picture as a list of shapes, and the colours to draw them in. y grows downward."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
SKY, PURPLE, YELLOW = "#56b4e9", "#cc79a7", "#f0e442"
INK, GREY, MIST, PAPER = "#222222", "#777777", "#cccccc", "#ffffff"

GAP = 12


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


class Polygon(NamedTuple):
    corners: Sequence[tuple[float, float]]
    colour: str


class Label(NamedTuple):
    """Text, centred on its point."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK


class Inset(NamedTuple):
    x: float
    y: float
    picture: Picture


Shape = Box | Disc | Polygon | Label | Inset


class Picture(NamedTuple):
    width: float
    height: float
    shapes: Sequence[Shape]


def beside(*pictures: Picture) -> Picture:
    insets, x = [], 0.0
    for picture in pictures:
        insets.append(Inset(x, 0, picture))
        x += picture.width + GAP
    return Picture(x - GAP, max(picture.height for picture in pictures), insets)


def stacked(*pictures: Picture) -> Picture:
    insets, y, width = [], 0.0, max(picture.width for picture in pictures)
    for picture in pictures:
        insets.append(Inset((width - picture.width) / 2, y, picture))
        y += picture.height
    return Picture(width, y, insets)


def caption(text: str, width: float) -> Picture:
    """One line, in smaller type if it would not fit."""
    return Picture(width, 22, [Label(width / 2, 11, text, min(13, 1.85 * width / max(len(text), 1)))])


def tint(colour: str, strength: float) -> str:
    """From the paper's white at 0 to the colour at 1."""
    return "#" + "".join(f"{round(255 - strength * (255 - part)):02x}" for part in bytes.fromhex(colour[1:]))
