"""A search tree as plain data, as text and as a picture."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from wumpus.render.shapes import BLUE, GREY, INK, MIST, PAPER, Box, Label, Picture, Shape, tint
from wumpus.render.svg import svg

_TEXT_SIZE, _LETTER_WIDTH, _ROW, _GAP = 12, 7.2, 24, 22
_MAX_DRAWN_PERCEPTS = 4


@dataclass(repr=False)
class SearchNode:
    """A belief, with a child for each action; or an action, with a child for each percept that may follow.

    Attributes:
        kind: "belief" or "action".
        label: The action, or the percept that led to this belief.
        value: The expected score from here on, as the planner has it.
        probability: Of a belief, given the action above it. An action's children leave out the game's end.
        reward: What an action itself is expected to score.
        visits: How many of pomcp's simulations passed through.
        chosen: Whether this is the action that the planner prefers there.
        children: Empty where the tree was cut off, or the game ends.
    """

    kind: str
    label: str
    value: float
    probability: float | None = None
    reward: float | None = None
    visits: int | None = None
    chosen: bool = False
    children: list[SearchNode] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The whole tree, ready for JSON."""
        return asdict(self)

    def __repr__(self) -> str:
        """Like the picture, it opens only the chosen actions."""
        return "\n".join("    " * depth + node._text() for depth, node in self._shown(0))

    def _repr_svg_(self) -> str:
        rows = list(self._shown(0))
        widths = [0.0] * (1 + max(depth for depth, _ in rows))
        for depth, node in rows:
            widths[depth] = max(widths[depth], _LETTER_WIDTH * len(node._text()) + 12)
        shapes: list[Shape] = []
        n_rows = self._draw(shapes, widths, 4, 0)
        return svg(
            Picture(sum(widths) + _GAP * (len(widths) - 1) + 8, _ROW * n_rows + 4, shapes), "a search tree"
        )

    def _draw(self, shapes: list[Shape], widths: list[float], x: float, row: int) -> int:
        """From left to right, with each node level with its first child. Returns the next free row."""
        y, right = _ROW * (row + 0.5) + 2, x + widths[0]
        colour = BLUE if self.chosen else tint(BLUE, 0.15) if self.kind == "action" else tint(MIST, 0.45)
        shapes += [
            Box(x, y - 10, widths[0], 20, colour),
            Label(x + widths[0] / 2, y, self._text(), _TEXT_SIZE, PAPER if self.chosen else INK),
        ]
        next_row = row
        for child in self._opened():
            down = _ROW * (next_row - row)
            shapes += [Box(right, y, _GAP / 2, 1, GREY), Box(right + _GAP / 2, y, 1, down, GREY)]
            shapes.append(Box(right + _GAP / 2, y + down, _GAP / 2, 1, GREY))
            next_row = child._draw(shapes, widths[1:], right + _GAP, next_row)
        return max(next_row, row + 1)

    def _opened(self) -> list[SearchNode]:
        if self.kind == "belief":
            return self.children
        return self.children[:_MAX_DRAWN_PERCEPTS] if self.chosen else []

    def _shown(self, depth: int) -> Iterator[tuple[int, SearchNode]]:
        yield depth, self
        for child in self._opened():
            yield from child._shown(depth + 1)

    def _text(self) -> str:
        odds = "" if self.probability is None else f", p {self.probability:.2g}"
        visits = "" if self.visits is None else f", n {self.visits:,}"
        return f"{self.label}: {self.value:.1f}{odds}{visits}"
