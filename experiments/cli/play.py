"""The play command."""

from __future__ import annotations

import argparse
import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from functools import partial

from experiments.cli.display import grid
from experiments.cli.jobs import rules_from, worlds_from
from experiments.cli.keys import typed
from experiments.cli.progress import progress_on_stderr
from experiments.interactive.screen import knowledge_text, world_text
from experiments.interactive.session import PlaySession, Review
from experiments.runner.seeds import checked_seed, trial_game
from experiments.runner.worlds import check_possible, rules_on
from wumpus import Action

_KEYS = {
    Action.GO_FORWARD: ("w", "forward"),
    Action.TURN_LEFT: ("a", "left"),
    Action.TURN_RIGHT: ("d", "right"),
    Action.GRAB: ("g", "grab"),
    Action.SHOOT: ("s", "shoot"),
    Action.NO_OP: ("n", "wait"),
    Action.RELEASE: ("r", "release"),
    Action.CLIMB: ("c", "climb"),
}
_COMMANDS = {"b": "belief", "h": "hints", "e": "explain", "q": "quit"}
_LEGEND = "^>v< you  V visited  B breeze  S stench  G gold  ? perhaps"
_BELIEF_LEGEND = "^>v< you V visited B breeze S stench G gold OK safe P pit W wumpus ! sure ? may"
_CLEAR_SCREEN = "\x1b[H\x1b[J"
_MAX_REMARK_LINES = 6
_LINES_FOR_REGRETS = 6  # at least


def play(args: argparse.Namespace) -> None:
    seed = checked_seed(args.seed)
    session = _new_session(args, seed)
    _play(session, {"belief": args.belief, "hints": args.hints})
    with progress_on_stderr() as progress:
        reviews = session.review(progress)
    ending = [
        session.verdict(reviews),
        f"Regret is the expected score that a move gave up. To replay: --seed {seed}",
    ]
    status = [_status(session), "P pit   W wumpus (x dead)   G gold"]
    room = _room(*status, *ending)[1]
    board = world_text(session.game, _room()[0], room - _LINES_FOR_REGRETS)
    _show(lambda *_: board, *status, *_regret_lines(reviews, room - len(board.splitlines())), *ending)


def _play(session: PlaySession, shown: dict[str, bool]) -> None:
    keys = {action: _KEYS[action] for action in session.game.rules.actions}
    meanings: dict[str, Action | int | str] = {
        word: action for action in keys for word in (*keys[action], action.name.lower())
    }
    meanings |= {word: command for key, command in _COMMANDS.items() for word in (key, command)}
    meanings |= {str(n % 10): n for n in range(1, 11)}
    listed = " ".join(f"{key}:{name}" for key, name in (*keys.values(), *_COMMANDS.items()))
    words, remark, x, n_explained = typed(meanings), "", 0, 0

    while not session.over:
        _show(
            partial(knowledge_text, session.belief, shown["belief"]),
            _status(session),
            _BELIEF_LEGEND if shown["belief"] else _LEGEND,
            _wrapped(_hint(session)) if shown["hints"] else "",
            _wrapped(remark) or _wrapped(f"{listed} (or type a square, as 23)"),
        )
        word = next(words, "quit")
        meaning, remark = meanings.get(word), ""
        match meaning:
            case Action():
                session.act(meaning)
            case int() if not x:
                remark = f"x is {meaning}. Now type y, with 0 for 10."
            case int():
                remark = session.explain((x, meaning))
            case "explain":
                squares = session.squares_of_interest()
                remark = f"{session.explain(squares[n_explained % len(squares)])} (e: the next square)"
            case "quit":
                session.stop()
            case None:
                remark = f"{word[:20]!a} does nothing in this game. {listed}"
            case toggle:
                shown[toggle] = not shown[toggle]
        x, n_explained = (
            meaning if type(meaning) is int and not x else 0,
            n_explained + 1 if meaning == "explain" else 0,
        )


def _new_session(args: argparse.Namespace, seed: int) -> PlaySession:
    worlds = worlds_from(args)
    rules = rules_from(args, args.fp, worlds)
    if not worlds:
        return PlaySession(trial_game(rules, seed, 0))
    given = worlds[seed % len(worlds)]
    check_possible(given, rules)
    return PlaySession(trial_game(rules_on(given.world, rules), seed, 0, world=given.world))


def _status(session: PlaySession) -> str:
    return _wrapped(". ".join(session.game.status()))


def _hint(session: PlaySession) -> str:
    with progress_on_stderr() as progress:
        advice = session.advice(progress)
    return "Hint, by score to come: " + ", ".join(
        f"{_KEYS[action][1]} {round(value)}" for action, value in advice.items()
    )


def _regret_lines(reviews: Sequence[Review], lines: int) -> list[str]:
    """Every move, or if they do not fit, the costliest."""
    fit = len(reviews) < lines
    kept = reviews if fit else sorted(sorted(reviews, key=lambda each: -each.regret)[: max(lines - 2, 1)])
    rows = [
        {"step": str(step), "you played": done, "better": best if regret else "", "regret": f"{regret:.1f}"}
        for step, done, best, regret in kept
    ]
    return (
        [grid(rows), "" if fit else f"These are the costliest of your {len(reviews):,} moves."]
        if rows
        else []
    )


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _room()[0], max_lines=_MAX_REMARK_LINES, placeholder=" ...")


def _room(*paragraphs: str) -> tuple[int, int]:
    """The columns and lines that are left beside these. One of each is kept free, so that nothing scrolls."""
    columns, lines = shutil.get_terminal_size()
    return max(columns - 1, 20), lines - 1 - sum(len(each.splitlines()) for each in paragraphs)


def _show(board: Callable[[int, int], str], *paragraphs: str) -> None:
    clear = _CLEAR_SCREEN if sys.stdout.isatty() and sys.platform != "win32" else "\n"
    print(clear + "\n".join(filter(None, (board(*_room(*paragraphs)), *paragraphs))), flush=True)
