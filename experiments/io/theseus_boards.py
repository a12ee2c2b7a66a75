"""A game as text, board by board, in the layout of Theseus's wumpus_out.txt."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from experiments.replay import Recording
from wumpus import Game, Heading, World
from wumpus.terms import Square

_ARROWS = {Heading.NORTH: "A", Heading.EAST: ">", Heading.SOUTH: "V", Heading.WEST: "<"}
_SENSES = ("bump", "glitter", "breeze", "stench", "scream")
_ENDINGS = {"gold": "found the GOLD!!", "death": "is DEAD!!", "climbed": "climbed out without the gold."}


def narrate(recording: Recording, agent_name: str) -> Iterator[str]:
    """A paragraph for each step of the game, and one for its end."""
    game = recording.game
    for action in recording.replay():
        yield _step(game, "START_TRIAL" if action is None else action.name)
    if game.outcome in _ENDINGS:
        yield f"\n{agent_name} {_ENDINGS[game.outcome]}\n"
    yield f"{_board(game)}Final score: {game.score}\nLast action: END_TRIAL\n"


def _step(game: Game, last_action: str) -> str:
    percept = game.percept._replace(glitter=False) if game.outcome == "gold" else game.percept
    senses = ",".join(sense if getattr(percept, sense) else "none" for sense in _SENSES)
    return (
        f"{_board(game)}Percept: <{senses}>\nCurrent score: {game.score}\n"
        f"Last action: {last_action}\nTime step: {game.steps}\n"
    )


def _board(game: Game) -> str:
    world, rules = game.world, game.rules
    fence = "+" + "-----+" * rules.width
    blank = "|" + "     |" * rules.width
    lines = [fence] + [blank, blank, fence] * rules.height

    def mark(square: Square, below: bool, right: bool, letter: str) -> None:
        row, column = 3 * (rules.height - square[1]) + 1 + below, 6 * square[0] - 4 + 2 * right
        lines[row] = lines[row][:column] + letter + lines[row][column + 1 :]

    for pit in world.pits:
        mark(pit, below=False, right=False, letter="P")
    mark(world.wumpus, below=False, right=True, letter="W" if game.wumpus_alive else "*")
    if game.gold:
        mark(game.gold, below=True, right=False, letter="G")
    mark(game.square, below=True, right=True, letter=_ARROWS[game.heading])
    return "\n" + "\n".join(lines) + "\n\n"


def read_board(lines: Sequence[str]) -> World:
    """The world on a game's first board."""
    rows = [line.split("|")[1:-1] for line in lines if line.startswith("|")]
    if not rows or len(rows) % 2 or any(len(row) != len(rows[0]) for row in rows):
        raise ValueError("the board above it is cut short")
    size = len(rows[0]), len(rows) // 2
    squares: dict[str, list[Square]] = defaultdict(list)
    for line, row in enumerate(rows):
        for x, cell in enumerate(row, 1):
            for letter in cell.split():
                squares[letter].append((x, size[1] - line // 2))
    poses = [(square, heading) for heading, arrow in _ARROWS.items() for square in squares[arrow]]
    if not len(squares["W"]) == len(squares["G"]) == len(poses) == 1:
        raise ValueError("the board above it needs one wumpus, one gold and one agent")
    return World(squares["P"], squares["W"][0], squares["G"][0], size, *poses[0])
