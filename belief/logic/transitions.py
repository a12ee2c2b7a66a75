"""What a step tells the agent, and what it changes.

The textbook gives each fluent a symbol for every step. Here only a kill, a grab or a release changes any, so
only then does a symbol get a successor: W13 is about now, and W13_before7 about the time before step 7.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from belief.logic.axioms import (
    BREEZE,
    GOLD,
    SAFE,
    STENCH,
    WALL,
    WUMPUS,
    Statement,
    safety_axiom,
    smelling_distance,
    stench_axiom,
    symbol,
)
from belief.logic.sentences import FALSE, all_of, any_of, iff, literal, negation
from wumpus import Action, Heading, Percept, Rules
from wumpus.dynamics import arrows_after_shot, heading_after, may_leave, rule_tables
from wumpus.terms import Square


class Situation(NamedTuple):
    """What the agent knows of itself. Without slip, that takes no inference."""

    square: Square
    heading: Heading
    arrows: int
    golds_held: int = 0
    steps: int = 0
    glitter: bool = False


class Change(NamedTuple):
    """This symbol's sentences so far are about the past, and it is about to get a new meaning."""

    symbol: str
    former: str


def first_situation(rules: Rules) -> Situation:
    return Situation(rules.start, Heading[rules.heading.upper()], rule_tables(rules).arrows)


def situation_after(rules: Rules, before: Situation, action: Action, percept: Percept) -> Situation:
    moves = action == Action.GO_FORWARD and not percept.bump
    return Situation(
        square=(moves and _ahead(rules, before.square, before.heading)) or before.square,
        heading=Heading(heading_after(before.heading, action)),
        arrows=arrows_after_shot(before.arrows) if action == Action.SHOOT else before.arrows,
        golds_held=before.golds_held + _golds_lifted(rules, before, action),
        steps=before.steps + 1,
        glitter=percept.glitter,
    )


def percept_sentences(now: Situation, percept: Percept) -> Iterator[Statement]:
    when = f"at step {now.steps}" if now.steps else "at the start"
    yield symbol(SAFE, now.square), f"alive there {when}"
    for kind, felt in (STENCH, percept.stench), (BREEZE, percept.breeze), (GOLD, percept.glitter):
        yield literal(symbol(kind, now.square), felt), f"percept {when}"


def action_sentences(
    rules: Rules, before: Situation, action: Action, percept: Percept
) -> Iterator[Statement | Change]:
    """FALSE is among them if the percept cannot follow the action, whatever the world."""
    step, tables = before.steps + 1, rule_tables(rules)
    shoots, lifted = action == Action.SHOOT and before.arrows > 0, _golds_lifted(rules, before, action)
    leaves = (
        action == Action.CLIMB
        and before.square == exit_of(rules)
        and may_leave(tables, before.golds_held > 0)
    )
    if leaves or (percept.bump and action != Action.GO_FORWARD) or (percept.scream and not shoots):
        yield FALSE, "the rules"
    elif action == Action.GO_FORWARD:
        ahead = _ahead(rules, before.square, before.heading)
        if ahead and rules.size is None:
            yield (
                literal(symbol(WALL, ahead), percept.bump),
                f"{'a' if percept.bump else 'no'} bump at step {step}",
            )
        elif percept.bump != (ahead is None):
            yield FALSE, "the rules"
    elif shoots and percept.scream:
        yield from _kill(rules, _arrow_path(rules, before), step)
    elif shoots:
        for square in _arrow_path(rules, before):
            yield negation(symbol(WUMPUS, square)), f"no scream at step {step}"
    elif lifted:
        yield _change(GOLD, before.square, step)
        yield literal(symbol(GOLD, before.square), lifted < 0), f"{action.name} at step {step}"
    if tables.wins_by_collecting and (lifted > 0 or (percept.scream and tables.must_kill)):
        kinds = [GOLD] + [WUMPUS] * tables.must_kill
        left = [symbol(kind, square) for kind in kinds for square in rules.bounding_board.squares]
        yield any_of(*left), f"the game went on at step {step}"


def exit_of(rules: Rules) -> Square:
    return rules.start if rules.exit == "start" else rules.exit


def _kill(rules: Rules, path: list[Square], step: int) -> Iterator[Statement | Change]:
    changes = [_change(WUMPUS, square, step) for square in path]
    yield from changes
    former = [change.former for change in changes]
    yield any_of(*former), f"a scream at step {step}"
    for i, square in enumerate(path):
        survives = (
            iff(changes[i].symbol, all_of(former[i], any_of(*former[:i])))
            if i
            else negation(changes[i].symbol)
        )
        yield survives, f"the arrow of step {step} killed the first wumpus in its way"
        yield _change(SAFE, square, step)
        yield safety_axiom(square)
    if not rules.stench_outlives_wumpus:
        for square in sorted({near for each in path for near in smelling_distance(rules, each)}):
            yield _change(STENCH, square, step)
            yield stench_axiom(rules, square)


def _change(kind: str, square: Square, step: int) -> Change:
    return Change(symbol(kind, square), f"{symbol(kind, square)}_before{step}")


def _golds_lifted(rules: Rules, before: Situation, action: Action) -> int:
    if action == Action.RELEASE and rules.may_release and before.golds_held and not before.glitter:
        return -1
    return int(action == Action.GRAB and before.glitter)


def _ahead(rules: Rules, square: Square, heading: Heading) -> Square | None:
    return rules.bounding_board.beside(square)[heading]


def _arrow_path(rules: Rules, before: Situation) -> list[Square]:
    path = [before.square]
    while len(path) <= rule_tables(rules).arrow_range and (ahead := _ahead(rules, path[-1], before.heading)):
        path.append(ahead)
    return path[1:]
