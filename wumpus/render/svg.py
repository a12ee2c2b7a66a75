"""A picture as SVG."""

from __future__ import annotations

from html import escape

from wumpus.render.shapes import PAPER, Box, Disc, Inset, Label, Picture, Polygon, Shape


def svg(picture: Picture, description: str) -> str:
    width, height = f"{picture.width:.0f}", f"{picture.height:.0f}"
    paper = Box(0, 0, picture.width, picture.height, PAPER)  # so that it reads on a dark page too
    elements = "".join(map(_element, [paper, *picture.shapes]))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(description)}" '
        f'font-family="sans-serif" text-anchor="middle">{elements}</svg>'
    )


def _element(shape: Shape) -> str:
    match shape:
        case Box(x, y, width, height, colour):
            return f'<path d="M{x:.5g} {y:.5g}h{width:.5g}v{height:.5g}h{-width:.5g}z" fill="{colour}"/>'
        case Disc(x, y, radius, colour):
            return f'<circle cx="{x:.5g}" cy="{y:.5g}" r="{radius:.3g}" fill="{colour}"/>'
        case Polygon(corners, colour):
            return f'<polygon points="{" ".join(f"{x:.5g},{y:.5g}" for x, y in corners)}" fill="{colour}"/>'
        case Label(x, y, text, size, colour):
            place = f'x="{x:.5g}" y="{y + 0.35 * size:.5g}"'
            return f'<text {place} font-size="{size:.3g}" fill="{colour}">{escape(text)}</text>'
        case Inset(x, y, picture):
            return f'<g transform="translate({x:.5g} {y:.5g})">{"".join(map(_element, picture.shapes))}</g>'
