"""The play command."""

from __future__ import annotations

import argparse
import sys
import textwrap

from experiments.cli.display import grid
from experiments.cli.jobs import rules_from, worlds_from
from experiments.cli.keys import typed
from experiments.cli.progress import progress_on_stderr
from experiments.interactive.session import PlaySession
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
_COMMANDS = {"b": "belief", "h": "hints", "q": "quit"}
_LEGEND = "^ > v <  you (? perhaps)   V visited   B breeze   S stench   G gold"
_BELIEF_LEGEND = "OK safe   P pit   W wumpus   ! surely   ? perhaps"
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def play(args: argparse.Namespace) -> None:
    seed = checked_seed(args.seed)
    session = _new_session(args, seed)
    keys = {action: _KEYS[action] for action in session.game.rules.actions}
    meanings: dict[str, Action | str] = {
        word: action for action in keys for word in (*keys[action], action.name.lower())
    }
    meanings |= {word: command for key, command in _COMMANDS.items() for word in (key, command)}
    listed = "  ".join(f"{key}:{name}" for key, name in (*keys.values(), *_COMMANDS.items()))
    reminder = textwrap.fill(f"{listed}  (the arrow keys move too)", 79)
    shown, words, remark = {"belief": args.belief, "hints": args.hints}, typed(meanings), ""

    while not session.over:
        legends = [_LEGEND] + [_BELIEF_LEGEND] * shown["belief"]
        _show(
            session.text(shown["belief"]),
            _hint(session) if shown["hints"] else "",
            "\n".join(legends),
            reminder,
            remark,
        )
        word, remark = next(words, "quit"), ""
        match meanings.get(word):
            case Action() as action:
                session.act(action)
            case "quit":
                session.stop()
            case None:
                remark = f"{word[:20]!a} does nothing in this game."
            case toggle:
                shown[toggle] = not shown[toggle]

    _show(session.text(with_belief=False), "P pit   W wumpus (x dead)   G gold")
    with progress_on_stderr() as progress:
        reviews = session.review(progress)
    rows = [
        {"step": str(step), "you played": done, "better": best if regret else "", "regret": f"{regret:.1f}"}
        for step, done, best, regret in reviews
    ]
    print(*[grid(rows)] if rows else [], session.verdict(reviews), sep="\n")
    print(f"Regret is the expected score that a move gave up. To play this game again, use --seed {seed}.")


def _new_session(args: argparse.Namespace, seed: int) -> PlaySession:
    worlds = worlds_from(args)
    rules = rules_from(args, args.fp, worlds)
    if not worlds:
        return PlaySession(trial_game(rules, seed, 0))
    given = worlds[seed % len(worlds)]
    check_possible(given, rules)
    return PlaySession(trial_game(rules_on(given.world, rules), seed, 0, world=given.world))


def _hint(session: PlaySession) -> str:
    with progress_on_stderr() as progress:
        advice = session.advice(progress)
    values = ", ".join(f"{_KEYS[action][1]} {round(value)}" for action, value in advice.items())
    return textwrap.fill(f"Hint, by score to come: {values}", 79)


def _show(*paragraphs: str) -> None:
    clear = _CLEAR_SCREEN if sys.stdout.isatty() and sys.platform != "win32" else "\n"
    print(clear + "\n\n".join(filter(None, paragraphs)), end="\n\n", flush=True)
