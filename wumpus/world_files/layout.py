"""MOVED: the readers return the arguments of a World, and the writers take its scene."""

from typing import Any, NamedTuple


class Layout(NamedTuple):  # MOVED: use World
    pits: Any
    wumpuses: Any
    golds: Any
    size: Any
    start: Any
    heading: Any
