"""What holds in every world that the rules can deal (Russell and Norvig, sections 7.4.3 and 7.7.1)."""

from __future__ import annotations

from collections.abc import Iterator

from belief.logic.sentences import Exactly, Sentence, all_of, any_of, iff, implies, negation
from wumpus import Rules
from wumpus.board import Board
from wumpus.settings import AMOUNTS
from wumpus.terms import Square

PIT, WUMPUS, GOLD, BREEZE, STENCH, SAFE, WALL = KINDS = "P", "W", "G", "B", "S", "OK", "Wall"

_THINGS = {"pit": PIT, "wumpus": WUMPUS, "gold": GOLD}

Statement = tuple[Sentence | Exactly, str]  # with the reason for it


def symbol(kind: str, square: Square) -> str:
    x, y = square
    return f"{kind}{x}{y}" if max(x, y) < 10 else f"{kind}{x}_{y}"


def axioms(rules: Rules) -> Iterator[Statement]:
    board = rules.bounding_board
    for square in board.squares:
        pits = [symbol(PIT, each) for each in neighbours(board, square)]
        yield iff(symbol(BREEZE, square), any_of(*pits)), "axiom: a breeze means a pit next door"
        yield stench_axiom(rules, square)
        yield safety_axiom(square)
        for pair in rules.apart:
            both = all_of(*(symbol(_THINGS[thing], square) for thing in pair.split("-")))
            yield negation(both), "axiom: these never share a square"
    for thing, (count, chance) in zip(_THINGS, AMOUNTS.items(), strict=True):
        yield from _placement_axioms(rules, thing, getattr(rules, count), getattr(rules, chance))
    if rules.size is None:
        yield Exactly(1, tuple(map(_size_symbol, rules.boards))), "axiom: the cave has one size"
        for square in board.squares:
            smaller = [_size_symbol(each) for each in rules.boards if not each.holds(*square)]
            yield iff(symbol(WALL, square), any_of(*smaller)), "axiom: the size decides where the wall is"


def stench_axiom(rules: Rules, square: Square) -> Statement:
    wumpuses = [symbol(WUMPUS, each) for each in smelling_distance(rules, square)]
    place = "here or next door" if rules.stench_on_wumpus_square else "next door"
    return iff(symbol(STENCH, square), any_of(*wumpuses)), f"axiom: a stench means a wumpus {place}"


def safety_axiom(square: Square) -> Statement:
    is_clear = all_of(negation(symbol(PIT, square)), negation(symbol(WUMPUS, square)))
    return iff(symbol(SAFE, square), is_clear), "axiom: OK means no pit and no live wumpus"


def neighbours(board: Board, square: Square) -> list[Square]:
    return sorted(filter(None, board.beside(square)))


def smelling_distance(rules: Rules, square: Square) -> list[Square]:
    return [square] * rules.stench_on_wumpus_square + neighbours(rules.bounding_board, square)


def _placement_axioms(
    rules: Rules, thing: str, count: int | None, chance: float | None
) -> Iterator[Statement]:
    rooms = {board: _room_for(rules, thing, board) for board in rules.boards}
    possible = []
    for square in rules.bounding_board.squares:
        there = symbol(_THINGS[thing], square)
        sizes = [_size_symbol(board) for board, room in rooms.items() if square in room]
        if not sizes or 0 in (count, chance):
            yield (
                negation(there),
                f"axiom: no {thing} begins {'on the start' if square == rules.start else 'there'}",
            )
            continue
        possible.append(there)
        if len(sizes) < len(rooms):
            yield (
                (iff if chance == 1 else implies)(there, any_of(*sizes)),
                f"axiom: the sizes with room for that {thing}",
            )
        elif chance == 1:
            yield there, f"axiom: a {thing} lies wherever one may"
    if count:
        yield Exactly(count, tuple(possible)), f"axiom: the {thing} count"


def _room_for(rules: Rules, thing: str, board: Board) -> set[Square]:
    squares = set(rules.mechanics.pit_squares(board) if thing == "pit" else board.squares)
    return squares if thing == "gold" and rules.gold_may_be_on_start else squares - {rules.start}


def _size_symbol(board: Board) -> str:
    return f"Size{board}"
