"""A game as text, board by board, in the layout of Theseus's wumpus_out.txt."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from experiments.decisions.replay import Recording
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
    rules = game.rules
    fence = "+" + "-----+" * rules.width
    blank = "|" + "     |" * rules.width
    lines = [fence] + [blank, blank, fence] * rules.height

    def mark(square: Square, below: bool, right: bool, letter: str) -> None:
        row, column = 3 * (rules.height - square[1]) + 1 + below, 6 * square[0] - 4 + 2 * right
        lines[row] = lines[row][:column] + letter + lines[row][column + 1 :]

    scene = game.scene()
    for letter, squares in {
        "P": scene.pits,
        "W": scene.wumpuses,
        "*": scene.dead_wumpuses,
        "G": scene.golds,
    }.items():
        for square in squares:
            mark(square, below=letter == "G", right=letter in "W*", letter=letter)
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
    if len(poses) != 1:
        raise ValueError("the board above it needs one agent")
    ((start, heading),) = poses
    return World(squares["P"], None, None, size, start, heading, wumpuses=squares["W"], golds=squares["G"])
