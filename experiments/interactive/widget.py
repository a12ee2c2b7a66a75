"""The game in Jupyter."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from experiments.interactive.session import PlaySession
from experiments.runner.seeds import checked_seed, trial_game
from experiments.runner.worlds import GivenWorld, check_possible, rules_on
from wumpus import Action, Rules, World
from wumpus.render.svg import svg
from wumpus.rules import checked_rules
from wumpus.support.extras import import_extra
from wumpus.support.progress import LoggedProgress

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
    """A game with buttons, as an ipywidgets box. It plays the worlds of a run with this seed, in order."""
    rules = checked_rules(rules)
    if world is not None:
        if not isinstance(world, World):
            raise TypeError(f"world must be a World, such as World.read('cave.txt'), not {world!r}")
        rules = rules_on(world, rules)
        check_possible(GivenWorld(world, ""), rules)
    return _Controls(import_extra("ipywidgets", "notebook"), rules, checked_seed(seed), world).box


class _Controls:
    def __init__(self, widgets: Any, rules: Rules, seed: int, world: World | None) -> None:
        self._rules, self._seed, self._world, self._trial = rules, seed, world, -1

        def button(name: str, command: Any) -> Any:
            made = widgets.Button(description=name, layout={"width": "auto"})
            made.on_click(lambda _: command())
            return made

        self._moves = [
            button(name, lambda action=action: self._act(action))
            for action, name in _BUTTONS.items()
            if action in rules.actions
        ] + [button("Stop", self._stop)]
        self._toggles = [
            widgets.ToggleButton(description=name, layout={"width": "auto"}) for name in ("Belief", "Advice")
        ]
        for toggle in self._toggles:
            toggle.observe(lambda _: self._draw(), "value")
        self._view, self._has_planned = widgets.HTML(), False  # one view, so that its parts never disagree
        rows = self._moves, [button("New game", self._new_session), *self._toggles], [self._view]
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
        session, (with_belief, with_advice) = self._session, (toggle.value for toggle in self._toggles)
        for button in self._moves:
            button.disabled = session.over
        panels = [svg(session.picture(), "the cave")]
        if with_belief:
            panels.append(svg(session.belief.picture(in_a_row=2), "the belief"))
        if with_advice and not self._has_planned:
            self._view.value, self._has_planned = _side_by_side([*panels, _WAITING]), True
        self._view.value = _side_by_side([*panels, _advice(session)] if with_advice else panels)


def _advice(session: PlaySession) -> str:
    if not session.over:
        advice = [
            (_BUTTONS[action], f"{value:.1f}") for action, value in session.advice(LoggedProgress()).items()
        ]
        return _table(("advice", "score to come"), advice)
    reviews = session.review(LoggedProgress())
    rows = [(step, done, best, f"{regret:.1f}") for step, done, best, regret in reviews if regret]
    return escape(session.verdict(reviews)) + _table(("step", "you played", "better", "regret"), rows)


def _side_by_side(panels: Iterable[str]) -> str:
    cells = "".join(f"<div>{panel}</div>" for panel in panels)
    return f'<div style="display: flex; flex-wrap: wrap; gap: 1em">{cells}</div>'


def _table(labels: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        style = "padding: 0 .6em; text-align: right"
        return (
            "<tr>"
            + "".join(f'<{tag} style="{style}">{escape(str(each))}</{tag}>' for each in cells)
            + "</tr>"
        )

    body = "".join(line("td", row) for row in rows)
    return f"<table>{line('th', labels)}{body}</table>" if body else ""
