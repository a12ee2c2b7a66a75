"""Writing our HTML pages. The templates escape all text, so only our own pictures are markup."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from experiments import __version__
from wumpus.render.board import draw_key
from wumpus.render.picture import svg
from wumpus.support.files import atomic_write


def write_page(path: Path, template: str, with_wall: bool = False, **values: Any) -> None:
    """Fill one of this folder's templates with the values, the version, and the key to the pictures."""
    key = [(svg(picture, meaning), meaning) for picture, meaning in draw_key(with_wall)]
    page = _templates().get_template(template).render(version=__version__, key=key, **values)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
