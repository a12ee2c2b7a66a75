"""The game as sentences of logic (Russell and Norvig, sections 7.4.3 and 7.7.1).

`axioms` holds in every world that the rules allow. `percept_sentences` and `action_sentences` say what
each step tells the agent, and what it changes.

The textbook gives each fluent a symbol for every step. Here the agent's square and heading come from dead
reckoning, and only a kill, a grab or a release changes anything else. So only then does a symbol get a
successor: W13 is about now, and W13_before7 is about the time before step 7.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from belief.logic.sentences import (
    FALSE,
    TRUE,
    Exactly,
    Sentence,
    all_of,
    any_of,
    iff,
    implies,
    literal,
    negation,
)
from belief.logic.symbols import (
    BREEZE,
    FACING,
    GOLD,
    HAVE_ARROW,
    HAVE_GOLD,
    LOCATION,
    PIT,
    SAFE,
    STENCH,
    WALL,
    WUMPUS,
    WUMPUS_ALIVE,
    Proposition,
    size_symbol,
    symbol,
)
from wumpus import Action, Percept, Rules
from wumpus.dead_reckoning import Situation, golds_lifted
from wumpus.dynamics import may_leave, rule_tables
from wumpus.terms import Square

_KIND_OF_THING = {"pit": PIT, "wumpus": WUMPUS, "gold": GOLD}

Statement = tuple[Sentence, str]  # a sentence, and the reason that a proof gives for it

_AGAINST_THE_RULES: Statement = FALSE, "the rules"


class Renaming(NamedTuple):
    """A fluent changes: all that is known of `symbol` is from now on about `former`."""

    symbol: str
    former: str


# What holds in every world.


def axioms(rules: Rules) -> Iterator[Statement]:
    """Yield what an agent knows of these rules before its first percept."""
    for square in rules.bounding_board.squares:
        yield _breeze_axiom(rules, square)
        yield _stench_axiom(rules, square)
        yield _safety_axiom(square)
        for pair in rules.apart:
            both = [symbol(_KIND_OF_THING[thing], square) for thing in pair.split("-")]
            yield negation(all_of(*both)), "axiom: these never share a square"
    for thing in _KIND_OF_THING:
        yield from _placement_axioms(rules, thing)
    if rules.size is None:
        yield from _size_axioms(rules)


def _breeze_axiom(rules: Rules, square: Square) -> Statement:
    pits = [symbol(PIT, neighbour) for neighbour in _neighbours(rules, square)]
    return iff(symbol(BREEZE, square), any_of(*pits)), "axiom: a breeze means a pit next door"


def _stench_axiom(rules: Rules, square: Square) -> Statement:
    wumpuses = [symbol(WUMPUS, near) for near in _within_smell(rules, square)]
    place = "here or next door" if rules.stench_on_wumpus_square else "next door"
    return iff(symbol(STENCH, square), any_of(*wumpuses)), f"axiom: a stench means a wumpus {place}"


def _safety_axiom(square: Square) -> Statement:
    is_clear = all_of(negation(symbol(PIT, square)), negation(symbol(WUMPUS, square)))
    return iff(symbol(SAFE, square), is_clear), "axiom: OK means no pit and no live wumpus"


def _placement_axioms(rules: Rules, thing: str) -> Iterator[Statement]:
    """Yield where pits, wumpuses or golds may lie at the start, and how many there are."""
    count, probability = rules.amount(thing)
    start = rules.start_square
    allowed_on = {board: set(rules.squares_for(thing, board, start)) for board in rules.boards}
    possible = []
    for square in rules.bounding_board.squares:
        is_there = symbol(_KIND_OF_THING[thing], square)
        sizes = [size_symbol(board) for board, allowed in allowed_on.items() if square in allowed]
        if not sizes or count == 0 or probability == 0:
            place = "on the start" if square == start else "there"
            yield negation(is_there), f"axiom: no {thing} begins {place}"
            continue
        possible.append(is_there)
        if len(sizes) < len(allowed_on):
            connective = iff if probability == 1 else implies
            yield connective(is_there, any_of(*sizes)), f"axiom: the sizes with room for that {thing}"
        elif probability == 1:
            yield is_there, f"axiom: a {thing} lies wherever one may"
    if count:
        yield Exactly(count, tuple(possible)), count_reason(thing)


def count_reason(thing: str) -> str:
    """Return the reason that goes with the axiom on how many pits, wumpuses or golds there are."""
    return f"axiom: the {thing} count"


def _size_axioms(rules: Rules) -> Iterator[Statement]:
    """Yield what is known of a cave whose size is hidden."""
    yield Exactly(1, tuple(map(size_symbol, rules.boards))), "axiom: the cave has one size"
    for square in rules.bounding_board.squares:
        too_small = [size_symbol(board) for board in rules.boards if not board.holds(*square)]
        yield iff(symbol(WALL, square), any_of(*too_small)), "axiom: the size decides where the wall is"


def _neighbours(rules: Rules, square: Square) -> list[Square]:
    return sorted(neighbour for neighbour in rules.beside(square) if neighbour)


def _within_smell(rules: Rules, square: Square) -> list[Square]:
    """Return the squares on which a wumpus causes a stench on this square, and the other way round."""
    if rules.stench_on_wumpus_square:
        return [square, *_neighbours(rules, square)]
    return _neighbours(rules, square)


# What a step tells the agent, and what it changes.


def percept_sentences(now: Situation, percept: Percept) -> Iterator[Statement]:
    """Yield what the agent learns of its own square."""
    when = f"at step {now.steps}" if now.steps else "at the start"
    yield symbol(SAFE, now.square), f"alive there {when}"
    for kind, is_sensed in (STENCH, percept.stench), (BREEZE, percept.breeze), (GOLD, percept.glitter):
        yield literal(symbol(kind, now.square), is_sensed), f"percept {when}"


def action_sentences(
    rules: Rules, before: Situation, action: Action, percept: Percept
) -> Iterator[Statement | Renaming]:
    """Yield what an action changed, and what follows from a bump, a scream, and the game going on.

    FALSE is among the sentences if the percept cannot follow the action in any world.
    """
    step = before.steps + 1
    moves = action == Action.GO_FORWARD
    shoots = action == Action.SHOOT and before.arrows > 0
    lifted = golds_lifted(rules, before, action)
    if _climbs_out(rules, before, action) or (percept.bump and not moves) or (percept.scream and not shoots):
        yield _AGAINST_THE_RULES
    elif moves:
        yield from _move_sentences(rules, before, percept.bump, step)
    elif shoots and percept.scream:
        yield from _kill_sentences(rules, _arrow_path(rules, before), step)
    elif shoots:
        for square in _arrow_path(rules, before):
            yield negation(symbol(WUMPUS, square)), f"no scream at step {step}"
    elif lifted:
        yield _renaming(GOLD, before.square, step)
        yield literal(symbol(GOLD, before.square), action == Action.RELEASE), f"{action.name} at step {step}"

    # If taking the last gold or killing the last wumpus would have won the game, then one is left.
    tables = rule_tables(rules)
    if tables.wins_by_collecting and (lifted > 0 or (percept.scream and tables.must_kill)):
        kinds = (GOLD, WUMPUS) if tables.must_kill else (GOLD,)
        left = [symbol(kind, square) for kind in kinds for square in rules.bounding_board.squares]
        yield any_of(*left), f"the game went on at step {step}"


def _climbs_out(rules: Rules, before: Situation, action: Action) -> bool:
    """Whether the action ends the game by leaving the cave, so that no percept can follow it."""
    if action != Action.CLIMB or before.square != rules.exit_square(rules.start_square):
        return False
    return may_leave(rule_tables(rules), before.golds_held > 0)


def _move_sentences(rules: Rules, before: Situation, bump: bool, step: int) -> Iterator[Statement]:
    ahead = rules.beside(before.square)[before.heading]
    if ahead and rules.size is None:
        reason = f"a bump at step {step}" if bump else f"no bump at step {step}"
        yield literal(symbol(WALL, ahead), bump), reason
    elif bump != (ahead is None):
        yield _AGAINST_THE_RULES


def _kill_sentences(rules: Rules, path: list[Square], step: int) -> Iterator[Statement | Renaming]:
    """Yield the successor-state axioms for an arrow that killed the first wumpus on its path."""
    renamings = [_renaming(WUMPUS, square, step) for square in path]
    yield from renamings
    were_there = [renaming.former for renaming in renamings]
    yield any_of(*were_there), f"a scream at step {step}"

    reason = f"the arrow of step {step} killed the first wumpus in its way"
    for i, square in enumerate(path):
        if i == 0:
            yield negation(symbol(WUMPUS, square)), reason
        else:  # a wumpus survives if a nearer one stopped the arrow
            yield iff(symbol(WUMPUS, square), all_of(were_there[i], any_of(*were_there[:i]))), reason
        yield _renaming(SAFE, square, step)
        yield _safety_axiom(square)

    if not rules.stench_outlives_wumpus:
        for square in sorted({near for on_path in path for near in _within_smell(rules, on_path)}):
            yield _renaming(STENCH, square, step)
            yield _stench_axiom(rules, square)


def _renaming(kind: str, square: Square, step: int) -> Renaming:
    name = symbol(kind, square)
    return Renaming(name, f"{name}_before{step}")


def _arrow_path(rules: Rules, before: Situation) -> list[Square]:
    """Return the squares that an arrow would cross, nearest first."""
    arrow_range = rule_tables(rules).arrow_range
    path: list[Square] = []
    square = rules.beside(before.square)[before.heading]
    while square and len(path) < arrow_range:
        path.append(square)
        square = rules.beside(square)[before.heading]
    return path


# What a user's symbol means.


def present_value(rules: Rules, now: Situation, proposition: Proposition) -> Sentence:
    """Return one of the game's propositions in the axioms' symbols, or as a constant if `now` settles it."""
    kind, square, heading, board = proposition
    settled = {
        LOCATION: square == now.square,
        FACING: heading == now.heading,
        HAVE_ARROW: now.arrows > 0,
        HAVE_GOLD: now.golds_held > 0,
    }
    if kind in settled:
        return TRUE if settled[kind] else FALSE
    if square is not None:
        return symbol(kind, square)
    if board is not None:
        return size_symbol(board)
    assert kind == WUMPUS_ALIVE
    return any_of(*(symbol(WUMPUS, anywhere) for anywhere in rules.bounding_board.squares))
