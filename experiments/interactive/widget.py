"""The game in Jupyter: buttons for the actions, above pictures of the cave and the belief."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape
from typing import Any

from belief.views import heat_pictures
from experiments.interactive.session import PlaySession
from experiments.runner.seeds import checked_seed, trial_game
from experiments.runner.worlds import GivenWorld, check_possible, rules_on
from wumpus import Action, Rules, World
from wumpus.render.picture import svg
from wumpus.rules import checked_rules
from wumpus.support.progress import LoggedProgress
from wumpus.support.runtime import import_extra

_BUTTONS = {
    Action.TURN_LEFT: "Left",
    Action.GO_FORWARD: "Forward",
    Action.TURN_RIGHT: "Right",
    Action.GRAB: "Grab",
    Action.SHOOT: "Shoot",
    Action.NO_OP: "Wait",
    Action.RELEASE: "Release",
    Action.CLIMB: "Climb",
}
_WAITING = "<i>Asking the planner. The first time, it compiles for up to a minute.</i>"


def play(rules: Rules | None = None, seed: int | None = None, world: World | None = None) -> Any:
    """Make a game with buttons, to play in a notebook.

    Args:
        rules: The game. By default it is the standard one.
        seed: The games are the trials of a run with this seed, in order. By default it is a fresh one.
        world: Play this world every time, in place of random ones.

    Returns:
        An ipywidgets box, which shows when it is a cell's last line.

    Raises:
        ValueError: If the world cannot arise under the rules, or the planner does not cover them.
        TypeError: If `world` is no World.
        ImportError: If the `notebook` extra is not installed.
    """
    rules = checked_rules(rules)
    if world is not None:
        if not isinstance(world, World):
            raise TypeError(f"world must be a World, such as World.read('cave.txt'), not {world!r}")
        rules = rules_on(world, rules)
        check_possible(GivenWorld(world, ""), rules)
    return _Controls(import_extra("ipywidgets", "notebook"), rules, checked_seed(seed), world).box


class _Controls:
    """The buttons and the view, which is drawn anew after each click."""

    def __init__(self, widgets: Any, rules: Rules, seed: int, world: World | None) -> None:
        self._rules = rules
        self._seed = seed
        self._world = world
        self._trial = -1
        self._has_planned = False

        def button(name: str, command: Callable[[], None]) -> Any:
            widget = widgets.Button(description=name, layout={"width": "auto"})
            widget.on_click(lambda _: command())
            return widget

        def toggle(name: str) -> Any:
            widget = widgets.ToggleButton(description=name, layout={"width": "auto"})
            widget.observe(lambda _: self._draw(), "value")
            return widget

        self._moves = [
            button(name, partial(self._act, action))
            for action, name in _BUTTONS.items()
            if action in rules.actions
        ]
        self._moves.append(button("Stop", self._stop))
        self._show_belief = toggle("Belief")
        self._show_advice = toggle("Advice")
        self._view = widgets.HTML()  # one view, so that its parts never disagree
        settings = [button("New game", self._new_session), self._show_belief, self._show_advice]
        rows = [self._moves, settings, [self._view]]
        self.box = widgets.VBox([widgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows])
        self._new_session()

    def _new_session(self) -> None:
        self._trial += 1
        self._session = PlaySession(trial_game(self._rules, self._seed, self._trial, world=self._world))
        self._draw()

    def _act(self, action: Action) -> None:
        if not self._session.over:  # a click can be on its way when the game ends
            self._session.act(action)
            self._draw()

    def _stop(self) -> None:
        self._session.stop()
        self._draw()

    def _draw(self) -> None:
        session = self._session
        for button in self._moves:
            button.disabled = session.over
        panels = [svg(session.picture(), "the cave")]
        if self._show_belief.value:
            panels.append(svg(heat_pictures(session.belief, in_a_row=2), "the belief"))
        if self._show_advice.value:
            if not self._has_planned:
                self._view.value = _side_by_side([*panels, _WAITING])
                self._has_planned = True
            panels.append(_review(session) if session.over else _advice(session))
        self._view.value = _side_by_side(panels)


def _advice(session: PlaySession) -> str:
    values = session.advice(LoggedProgress())
    rows = [(_BUTTONS[action], f"{value:.1f}") for action, value in values.items()]
    return _table(("advice", "score to come"), rows)


def _review(session: PlaySession) -> str:
    reviews = session.review(LoggedProgress())
    rows = [(step, played, best, f"{regret:.1f}") for step, played, best, regret in reviews if regret]
    return escape(session.verdict(reviews)) + _table(("step", "you played", "better", "regret"), rows)


def _side_by_side(panels: Iterable[str]) -> str:
    cells = "".join(f"<div>{panel}</div>" for panel in panels)
    return f'<div style="display: flex; flex-wrap: wrap; gap: 1em">{cells}</div>'


def _table(labels: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Return an HTML table, or nothing if it has no rows."""
    if not rows:
        return ""
    body = "".join(_table_row("td", row) for row in rows)
    return f"<table>{_table_row('th', labels)}{body}</table>"


def _table_row(tag: str, cells: Sequence[object]) -> str:
    style = "padding: 0 .6em; text-align: right"
    html = "".join(f'<{tag} style="{style}">{escape(str(cell))}</{tag}>' for cell in cells)
    return f"<tr>{html}</tr>"
