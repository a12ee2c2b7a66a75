"""A game played by a person in a terminal: the keys, the screen after each, and the review at the end."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from functools import partial

from experiments.analysis.formats import grid
from experiments.cli.keys import QUESTION, typed
from experiments.cli.progress import progress_on_stderr
from experiments.decisions.judge import points_text
from experiments.interactive.screen import knowledge_text, world_text
from experiments.interactive.session import ACTION_KEYS, ACTION_NAMES, PlaySession, Review
from wumpus import Action
from wumpus.render.text import WALL_MARK

_COMMANDS = {"b": "belief", "h": "hints", "e": "explain", "p": "probability", "t": "trail", "q": "stop"}
_LEGEND = "^>v< you  V visited  B breeze  S stench  G gold  ? perhaps"
_BELIEF_LEGEND = "^>v< you V visited B breeze S stench G gold OK safe P pit W wumpus ! sure ? may"
_CLEAR_SCREEN = "\x1b[H\x1b[J"
_MAX_REMARK_LINES = 6
_LINES_FOR_PERCEPTS = 2
_LINES_FOR_REGRETS = 6  # at least


class TerminalGame:
    """Reads keys, and draws the screen after each of them."""

    def __init__(self, session: PlaySession, show_belief: bool, show_hints: bool) -> None:
        self._session = session
        self._shown = {"belief": show_belief, "hints": show_hints}
        self._first_digit: int | None = None  # of a square that is being typed
        self._n_explained = 0  # squares, by pressing e again and again

        keys = {action: (ACTION_KEYS[action], ACTION_NAMES[action]) for action in session.game.rules.actions}
        self._list_of_keys = " ".join(f"{key}:{name}" for key, name in (*keys.values(), *_COMMANDS.items()))
        # What each key or word means: an action, a coordinate, or the name of a command.
        self._meanings: dict[str, Action | int | str] = {str(n % 10): n for n in range(1, 11)}
        for action, words in keys.items():
            self._meanings |= dict.fromkeys([*words, action.name.lower()], action)
        for key, command in _COMMANDS.items():
            self._meanings |= dict.fromkeys([key, command], command)
        self._meanings["quit"] = "stop"

    def play(self) -> None:
        """Take keys until the game ends, or the player stops."""
        words = typed(self._meanings)
        remark = ""
        while not self._session.over:
            _show(
                partial(knowledge_text, self._session.belief, self._shown["belief"]),
                self._status(),
                self._earlier_percepts(),
                self._legend(_BELIEF_LEGEND if self._shown["belief"] else _LEGEND),
                self._hint() if self._shown["hints"] else "",
                _wrapped(remark or f"{self._list_of_keys} (or type a square, as 23)"),
            )
            remark = self._obey(next(words, "stop"))

    def _obey(self, word: str) -> str:
        """Do what a key or a word says, and return a remark for the player, which may be empty."""
        session = self._session
        meaning = "probability" if word.startswith(QUESTION) else self._meanings.get(word)
        x = self._first_digit
        self._first_digit = None
        if meaning != "explain":
            self._n_explained = 0
        match meaning:
            case Action():
                session.act(meaning)
            case int() if x is None:
                self._first_digit = meaning
                return f"x is {meaning}. Now type y, with 0 for 10."
            case int() if x is not None:
                return session.explain((x, meaning))
            case "explain":
                squares = session.squares_of_interest()
                square = squares[self._n_explained % len(squares)]
                self._n_explained += 1
                return f"{session.explain(square)} (e: the next square)"
            case "probability":
                return session.probability(word.partition(" ")[2])
            case "trail":
                return session.trail()
            case "stop":
                session.stop()
            case str():
                self._shown[meaning] = not self._shown[meaning]
            case _:
                return f"{word[:20]!a} does nothing in this game. {self._list_of_keys}"
        return ""

    def review(self, seed: int) -> None:
        """Show the true world, and the regret of each move."""
        with progress_on_stderr() as progress:
            reviews = self._session.review(progress)
        status = [self._status(), self._legend("P pit   W wumpus (x dead)   G gold")]
        ending = [
            self._session.verdict(reviews),
            f"Regret is the expected score that a move gave up. To replay: --seed {seed}",
        ]
        columns, lines = _room(*status, *ending)
        board = world_text(self._session.game, columns, lines - _LINES_FOR_REGRETS)
        regrets = _regret_table(reviews, lines - len(board.splitlines()))
        _show(lambda *_: board, *status, regrets, *ending)

    def _legend(self, marks: str) -> str:
        return _wrapped(f"{marks}  {WALL_MARK} wall") if self._session.game.rules.walls else marks

    def _status(self) -> str:
        return _wrapped(". ".join(self._session.status()))

    def _earlier_percepts(self) -> str:
        percepts = self._session.earlier_percepts()
        return _wrapped(f"Earlier, {'; '.join(percepts)}", _LINES_FOR_PERCEPTS) if percepts else ""

    def _hint(self) -> str:
        with progress_on_stderr() as progress:
            advice = self._session.advice(progress)
        values = ", ".join(
            f"{ACTION_NAMES[action]} {points_text(value.mean, value.se, decimals=0)}"
            for action, value in advice.items()
        )
        return _wrapped(f"Hint, with the score to come: {values}")


def _regret_table(reviews: Sequence[Review], lines: int) -> str:
    """Return a table of every move, or of the costliest if they do not all fit in `lines`."""
    if not reviews:
        return ""
    shown = reviews
    note = ""
    if len(reviews) >= lines:
        costliest = sorted(reviews, key=_shown_regret, reverse=True)[: max(lines - 2, 1)]
        shown = sorted(costliest, key=lambda review: review.step)
        note = f"\nThese are the costliest of your {len(reviews):,} moves."
    return grid([_regret_row(review) for review in shown]) + note


def _shown_regret(review: Review) -> float:
    return 0.0 if review.clear_regret is None else review.clear_regret.mean


def _regret_row(review: Review) -> dict[str, str]:
    row = {"step": str(review.step), "you played": review.action}
    regret = review.clear_regret
    if regret is not None:
        return row | {"better": review.best_action, "regret": points_text(regret.mean, regret.se)}
    if review.regret.exact:
        return row | {"better": "", "regret": points_text(review.regret.mean, 0)}
    return row | {"better": "", "regret": "unclear"}


def _wrapped(text: str, max_lines: int = _MAX_REMARK_LINES) -> str:
    columns, _ = _room()
    return textwrap.fill(text, columns, max_lines=max_lines, placeholder=" ...")


def _room(*paragraphs: str) -> tuple[int, int]:
    """Return the columns and lines that some paragraphs leave, less one of each so that nothing scrolls."""
    columns, lines = shutil.get_terminal_size()
    lines_taken = sum(len(paragraph.splitlines()) for paragraph in paragraphs)
    return max(columns - 1, 20), lines - 1 - lines_taken


def _show(draw_board: Callable[[int, int], str], *paragraphs: str) -> None:
    """Print a screen: a board, drawn for the columns and lines that are left, above some paragraphs."""
    clear = _CLEAR_SCREEN if sys.stdout.isatty() and sys.platform != "win32" else "\n"
    parts = [draw_board(*_room(*paragraphs)), *paragraphs]
    print(clear + "\n".join(part for part in parts if part), flush=True)
