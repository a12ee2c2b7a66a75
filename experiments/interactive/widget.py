"""The game in Jupyter: buttons for the actions, above pictures of the cave and the belief.

ipywidgets has no events for keys, so the script keys.js turns a key into a click on its button.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape
from importlib.resources import files
from typing import Any

from belief.views import heat_pictures
from experiments.decisions.judge import points_text
from experiments.interactive.session import ACTION_KEYS, ACTION_NAMES, PlaySession
from experiments.runner.seeds import checked_seed, trial_game
from experiments.runner.worlds import GivenWorld, check_possible, rules_on
from wumpus import Action, Rules, World
from wumpus.render.board import captioned
from wumpus.render.picture import svg
from wumpus.rules import checked_rules
from wumpus.support.displays import HtmlBar
from wumpus.support.progress import LoggedProgress, displayed_on
from wumpus.support.runtime import import_extra

_BAR_SILENCE = 0.5  # seconds
_SHRINK_TO_FIT = """<style>
.wumpus-game .widget-html-content { min-width: 0; }
.wumpus-game svg { max-width: 100%; height: auto; }
</style>"""
_HOW_TO_GET_IT_BACK = "A saved notebook does not keep the game. If no buttons show, run the cells up to here."


def play(rules: Rules | None = None, seed: int | None = None, world: World | None = None) -> Any:
    """Make a game with buttons and keys, to play in a notebook.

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
        keys = []

        def control(kind: Any, name: str, key: str) -> Any:
            keys.append(f"<b>{key}</b>&nbsp;{name}")
            return kind(description=name.capitalize(), layout={"width": "auto"}).add_class(f"key-{key}")

        def button(name: str, key: str, command: Callable[[], None]) -> Any:
            widget = control(widgets.Button, name, key)
            widget.on_click(lambda _: self._on_click(command))
            return widget

        def toggle(name: str, key: str) -> Any:
            widget = control(widgets.ToggleButton, name, key)
            widget.observe(lambda _: self._on_click(self._draw), "value")
            return widget

        self._moves = [
            button(name, ACTION_KEYS[action], partial(self._act, action))
            for action, name in ACTION_NAMES.items()
            if action in rules.actions
        ]
        self._moves.append(button("stop", "q", self._stop))
        self._show_belief = toggle("belief", "b")
        self._show_advice = toggle("advice", "h")
        self._bar = widgets.HTML()
        settings = [
            button("new game", "u", self._new_session),
            self._show_belief,
            self._show_advice,
            self._bar,
        ]
        self._view = widgets.HTML()  # one view, so that its parts never disagree
        legend = widgets.HTML(f"Click the game to use the arrow keys, or: {', '.join(keys)}.")
        rows = [widgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in (self._moves, settings)]
        self.box = _game_box(widgets, [*rows, self._view, legend])
        self._new_session()

    def _on_click(self, command: Callable[[], None]) -> None:
        """Obey a control. A click belongs to no cell, so the game has a progress bar of its own."""
        try:
            with displayed_on(HtmlBar(partial(setattr, self._bar, "value"), _BAR_SILENCE)):
                command()
        finally:
            self._bar.value = ""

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
        if percepts := session.earlier_percepts():
            panels.append(_table(["earlier percepts"], [[percept] for percept in percepts]))
        if self._show_belief.value:
            panels.append(_belief(session))
        if self._show_advice.value:
            panels.append(_review(session) if session.over else _advice(session))
        self._view.value = _side_by_side(panels)


def _game_box(widgets: Any, children: list[Any]) -> Any:
    """Return a box that takes the keys, and that leaves a line of text in a saved notebook."""
    from IPython.display import display

    class GameBox(widgets.VBox):
        def __repr__(self) -> str:
            return "A game of the wumpus world."

        def _ipython_display_(self) -> None:
            display(self._repr_mimebundle_(), raw=True)
            display({"text/plain": _HOW_TO_GET_IT_BACK}, raw=True)

    script = {"application/javascript": (files(__package__) / "keys.js").read_text(encoding="utf-8")}
    listener = widgets.Output(outputs=[{"output_type": "display_data", "data": script, "metadata": {}}])
    return GameBox([*children, listener]).add_class("wumpus-game")


def _belief(session: PlaySession) -> str:
    picture = heat_pictures(session.belief, in_a_row=2)
    if session.game.outcome is not None:
        picture = captioned(picture, ["The belief before your last move"])
    return svg(picture, "the belief")


def _advice(session: PlaySession) -> str:
    values = session.advice(LoggedProgress())
    rows = [
        (ACTION_NAMES[action].capitalize(), points_text(value.mean, value.se))
        for action, value in values.items()
    ]
    return _table(("advice", "score to come"), rows)


def _review(session: PlaySession) -> str:
    reviews = session.review(LoggedProgress())
    rows = [
        (step, played.capitalize(), best.capitalize(), points_text(regret.mean, regret.se))
        for step, played, best, _, regret in reviews
        if regret is not None
    ]
    return escape(session.verdict(reviews)) + _table(("step", "you played", "better", "regret"), rows)


def _side_by_side(panels: Iterable[str]) -> str:
    cells = "".join(f'<div style="max-width: 100%">{panel}</div>' for panel in panels)
    return f'{_SHRINK_TO_FIT}<div style="display: flex; flex-wrap: wrap; gap: 1em">{cells}</div>'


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
