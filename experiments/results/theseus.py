"""The files of Theseus's simulator, Wumpus-Lite, written and read.

A score list has one score a line. An output file, wumpus_out.txt, has a header of "Label: value" lines, then
perhaps a transcript with the board of every step, and then each trial's score. Several may be joined. Neither
kind records all that our own results do, so a table that is read from one has fewer columns, and gaps.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.results.columns import CELL_READERS, CHANGES, COLUMNS, DRAWN, rules_columns
from experiments.results.csv_table import Column, read_columns, read_whole
from experiments.runner.job import Job
from experiments.runner.results import FAILED, Results, actions_in, letters_of
from experiments.runner.worlds import world_text
from wumpus import Action, Game, Heading, Percept, Rules, World
from wumpus.board import Board
from wumpus.render.scene import is_caught
from wumpus.render.text import WALL_MARK, ruled_line, ruled_row
from wumpus.support.files import atomic_write
from wumpus.terms import Square, square_text

if TYPE_CHECKING:
    import pandas as pd

Chunks = Callable[[int], Iterable[Results]]  # the results of the job with this index, as often as asked
Lines = Iterable[tuple[int, str]]  # the lines that are not blank, with their numbers

_BANNER = "Wumpus-Lite"
_OWN_WORLDS = "(worlds dealt by wumpus-pomdp)"  # after the banner: the seed is ours, and not the reference's
_DIVIDER = "\n\n" + "_" * 43 + "\n\n"

# The header's label for each column that Theseus has. Another column gets a line only if it is not as usual.
_THESEUS_LABELS = {
    "size": "Dimensions",
    "max_steps": "Maximum number of steps",
    "random_start": "Random Agent Location",
    "fp": "Non-Deterministic Forward Probability",
}
_USUAL = {column: cell for column, cell in rules_columns(Rules()).items() if column not in _THESEUS_LABELS}
_LABELS = _THESEUS_LABELS | {column: column.replace("_", " ").capitalize() for column in _USUAL}
_COLUMN_OF_LABEL = {label.lower(): column for column, label in _LABELS.items()}

_CELL_WIDTH = 5
_AGENT_LETTERS = {Heading.NORTH: "A", Heading.EAST: ">", Heading.SOUTH: "V", Heading.WEST: "<"}
_SENSES = ("bump", "glitter", "breeze", "stench", "scream")
_ENDINGS = {"gold": "found the GOLD!!", "death": "is DEAD!!", "climbed": "climbed out without the gold."}
_OUTCOME_OF_LAST_WORD = {words.lower().split()[-1]: outcome for outcome, words in _ENDINGS.items()}


# Writing


def write_score_list(path: Path, jobs: Sequence[Job], chunks: Chunks) -> None:
    """Write the scores of all the jobs, one a line."""
    with atomic_write(path) as file:
        for index in range(len(jobs)):
            for results in chunks(index):
                file.write("".join(f"{score}\n" for score in results.columns["score"]).encode())


def write_output(path: Path, jobs: Sequence[Job], chunks: Chunks, transcript: bool) -> None:
    """Write an output file. Several jobs come one after another, as if their files had been joined."""
    with atomic_write(path) as file:

        def write(paragraphs: Iterable[str]) -> None:
            file.writelines(paragraph.encode(errors="backslashreplace") for paragraph in paragraphs)

        for index, job in enumerate(jobs):
            write([_header(job, path)])
            if transcript:
                write(_transcript(job, chunks(index)))
            write(_scores(job, chunks(index)))


def narrate(game: Game, actions: Iterable[Action], agent_name: str) -> Iterator[str]:
    """Play the actions in a new game, and yield the transcript's paragraph for each step and for the end."""
    yield _step_text(game, "START_TRIAL")
    for action in actions:
        before = game.scene() if game.rules.wumpus_moves else None
        game.step(action)
        yield _step_text(game, action.name)
        if before and is_caught(before, game.scene()):
            yield f"\nA wumpus moved onto the agent's square, {square_text(game.square)}.\n"
    if game.outcome in _ENDINGS:
        yield f"\n{agent_name} {_ENDINGS[game.outcome]}\n"
    yield f"{_board_text(game)}Final score: {game.score}\nLast action: END_TRIAL\n"


def _header(job: Job, path: Path) -> str:
    rules = job.rules
    own_worlds = job.reference_seed is None
    rounded_fp = f"{rules.fp:.2f}"
    lines = {
        _LABELS["size"]: " ".join(dict.fromkeys(str(settled.board) for settled in job.all_rules)),
        _LABELS["max_steps"]: rules.max_steps,
        "Number of trials": job.trials,
        _LABELS["random_start"]: str(rules.random_start).lower(),
        "Random number seed": job.seed if own_worlds else job.reference_seed,
        "Output filename": path,
        _LABELS["fp"]: rounded_fp if float(rounded_fp) == rules.fp else rules.fp,
    }
    for column, cell in rules_columns(rules).items():
        if column in _USUAL and cell not in (None, _USUAL[column]):
            lines[_LABELS[column]] = cell
    if job.worlds:
        lines["Worlds given"] = len(job.worlds)
    banner = f"{_BANNER} v0.18h {_OWN_WORLDS}" if own_worlds else f"{_BANNER} v0.18h"
    settings = "".join(f"{label}: {value}\n" for label, value in lines.items())
    return f"{banner}\n\n{settings}\n"


def _transcript(job: Job, chunks: Iterable[Results]) -> Iterator[str]:
    for results in chunks:
        for number, trial in zip(results.trials, results.rows(), strict=True):
            yield from narrate(job.game(number), actions_in(trial.actions, trial.steps), job.name)
            yield _DIVIDER


def _scores(job: Job, chunks: Iterable[Results]) -> Iterator[str]:
    total = 0
    for results in chunks:
        scores = results.columns["score"]
        total += sum(scores)
        numbered = enumerate(scores, results.first + 1)
        yield "".join(f"Trial {number} score: {score}\n" for number, score in numbered)
    yield f"\nTotal Score: {total}\nAverage Score: {total / job.trials}\n"


def _step_text(game: Game, last_action: str) -> str:
    percept = game.percept
    if game.outcome == "gold":
        percept = percept._replace(glitter=False)
    text = f"{_board_text(game)}Percept: {_percept_text(percept)}\n"
    if game.rules.sensor_noise and game.true_percept != game.percept:
        text += f"Without noise: {_percept_text(game.true_percept)}\n"
    return f"{text}Current score: {game.score}\nLast action: {last_action}\nTime step: {game.steps}\n"


def _percept_text(percept: Percept) -> str:
    senses = ",".join(sense if getattr(percept, sense) else "none" for sense in _SENSES)
    return f"<{senses}>"


@lru_cache(maxsize=64)
def _empty_board(rules: Rules) -> tuple[str, ...]:
    """Return the lines of a board with nothing on it but its walls."""
    walls = set(rules.walls)
    lines = [ruled_line(rules.board, rules.height, _CELL_WIDTH, walls)]
    for y in range(rules.height, 0, -1):
        blank = ruled_row([" " * _CELL_WIDTH] * rules.width, y, walls)
        lines += [blank, blank, ruled_line(rules.board, y - 1, _CELL_WIDTH, walls)]
    return tuple(lines)


def _board_text(game: Game) -> str:
    """Each square has two lines: a pit and a wumpus on the upper, and a gold and the agent on the lower."""
    rules = game.rules
    lines = list(_empty_board(rules))

    def mark(squares: Iterable[Square], letter: str, down: int, across: int) -> None:
        for x, y in squares:
            row = 3 * (rules.height - y) + down
            column = (_CELL_WIDTH + 1) * (x - 1) + across
            lines[row] = lines[row][:column] + letter + lines[row][column + 1 :]

    scene = game.scene()
    mark(scene.pits, "P", down=1, across=2)
    mark(scene.dead_wumpuses, "*", down=1, across=4)
    mark(set(scene.dead_wumpuses) & set(scene.wumpuses), "*", down=1, across=5)  # beside one that walked in
    mark(scene.wumpuses, "W", down=1, across=4)
    mark(scene.golds, "G", down=2, across=2)
    mark([game.square], _AGENT_LETTERS[game.heading], down=2, across=4)
    return "\n" + "\n".join(lines) + "\n\n"


# Reading


def read_theseus(text: str, agent: str) -> pd.DataFrame:
    """Return the trials in an output file or a score list, under this agent's name."""
    import pandas as pd  # slow to import, and a run that only writes does without it

    lines = _numbered_lines(text)
    opening = list(islice(lines, 10))
    if any(_is_banner(line) for _, line in opening):
        runs = _read_runs(chain(opening, lines))
        tables = [pd.DataFrame(run.columns()).astype({run.seed_column: "Int64"}) for run in runs]
        table = pd.concat(tables, ignore_index=True)
    else:
        scores = _read_score_list(chain(opening, lines))
        table = pd.DataFrame({"trial": range(len(scores)), "score": scores})

    names = [name for name in COLUMNS if name in table or name in ("agent", "fp", "steps", "outcome")]
    table = table.assign(agent=agent).reindex(columns=names)
    with_gaps = {"int64": "Int64", "bool": "boolean", "str": object}
    for name in names:
        kind = COLUMNS[name]
        table[name] = table[name].astype(with_gaps.get(kind, kind) if table[name].isna().any() else kind)
    return table


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(StringIO(text), 1):
        if stripped := line.strip().strip("\ufeff\x1a"):
            yield number, stripped


def _is_banner(line: str) -> bool:
    return line.lower().startswith(_BANNER.lower())


def _read_score_list(lines: Lines) -> list[int]:
    cells: list[str] = []
    first_lines: dict[str, int] = {}
    for number, line in lines:
        cell = line.strip(",;\t")
        is_title = not cells and number <= 5 and cell[:1].isalpha()
        if cell and not cell.startswith("#") and not is_title:
            cells.append(cell)
            first_lines.setdefault(cell, number)
    if not cells:
        raise ValueError("it has no trials")
    try:
        values = read_columns({"a score": Column(first_lines, read_whole)})["a score"]
        if None in values:
            raise ValueError(f"line {list(first_lines.values())[values.index(None)]} has no score")
    except ValueError as error:
        raise ValueError(
            f"it has no header with trial and score, nor is it a list of scores: {error}"
        ) from None
    score_of = dict(zip(first_lines, values, strict=True))
    return [score_of[cell] for cell in cells]


def _read_runs(lines: Lines) -> list[_Run]:
    runs: list[_Run] = []
    for number, line in lines:
        if _is_banner(line):
            runs.append(_Run(number, own_worlds=_OWN_WORLDS in line))
        elif runs:
            try:
                runs[-1].read_line(line)
            except ValueError as error:
                raise ValueError(f"line {number} has {line[:50]!r}: {error}") from None
    return runs


@dataclass
class _Run:
    """One run's part of an output file, gathered line by line."""

    first_line: int
    own_worlds: bool

    # From the header.
    settings: dict[str, Any] = field(default_factory=dict)  # by column
    n_trials: int | None = None
    seed: int | None = None
    worlds_were_given: bool = False

    # From the transcript, if there is one.
    worlds: list[World] = field(default_factory=list)
    histories: list[list[Action]] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)
    board: list[str] = field(default_factory=list)  # the lines of the step being read

    scores: list[int | None] = field(default_factory=list)

    @property
    def seed_column(self) -> str:
        return "seed" if self.own_worlds else "reference_seed"

    def read_line(self, line: str) -> None:
        if line[0] in "|+" and line[-1] == line[0]:
            self.board.append(line)
            return
        words = line.lower().split()
        label, _, value = " ".join(words).partition(":")
        if label == "last action":
            self._end_step(value.strip().upper())
        elif label in _COLUMN_OF_LABEL:
            column = _COLUMN_OF_LABEL[label]
            mark = "," if COLUMNS[column] == "float64" and "," in value else "."  # Java prints its locale's
            self.settings[column] = CELL_READERS[column](value, mark)
        elif label == "number of trials":
            self.n_trials = read_whole(value, ".")
        elif label == "random number seed":
            self.seed = read_whole(value, ".")
        elif label == "worlds given":
            self.worlds_were_given = bool(read_whole(value, "."))
        elif re.fullmatch(r"trial \d+ score", label):
            self.scores.append(read_whole(value, "."))
        elif words[-1] in _OUTCOME_OF_LAST_WORD and self.outcomes:
            self.outcomes[-1] = _OUTCOME_OF_LAST_WORD[words[-1]]

    def _end_step(self, last_action: str) -> None:
        if last_action == "START_TRIAL":
            self.histories.append([])
            self.outcomes.append("timeout")
            if self.board:
                self.worlds.append(_read_board(self.board))
        elif last_action in Action.__members__ and self.histories:
            self.histories[-1].append(Action[last_action])
        self.board = []

    def columns(self) -> dict[str, Any]:
        """Return the run's columns. Each is a list with a cell for every trial, or one cell for them all."""
        if len(self.scores) != self.n_trials or None in self.scores:
            found = f"{len(self.scores)} of {self.n_trials} scores"
            raise ValueError(f"the run at line {self.first_line} is cut short: {found}")
        columns = {column: cell for column, cell in _USUAL.items() if cell is not None}
        columns |= {"trial": range(len(self.scores)), "score": self.scores}
        if "pit_probability" in self.settings:
            columns["pits"] = None
        if len(self.histories) == self.n_trials:
            columns |= self._play_columns()
        return columns | self.settings | self._world_columns()

    def _play_columns(self) -> dict[str, Any]:
        """A game that stops before the step limit, with no ending, is one in which the agent failed."""
        max_steps = self.settings.get("max_steps", 0)
        return {
            "steps": [len(actions) for actions in self.histories],
            "outcome": [
                FAILED if outcome == "timeout" and len(actions) < max_steps else outcome
                for outcome, actions in zip(self.outcomes, self.histories, strict=True)
            ],
            "actions": [letters_of(actions) for actions in self.histories],
        }

    def _world_columns(self) -> dict[str, Any]:
        """Return the seed if the worlds follow from it, and otherwise the worlds if the boards show them."""
        has_boards = len(self.worlds) == len(self.scores)
        if self.own_worlds:
            seed_gives_worlds = not self.worlds_were_given
        else:
            seed_gives_worlds = has_boards and self._boards_are_of_the_seed()
        seed_gives_slips = self.own_worlds and has_boards
        columns: dict[str, Any] = {
            self.seed_column: self.seed if seed_gives_worlds or seed_gives_slips else None
        }
        if has_boards and not seed_gives_worlds:
            columns["world"] = [world_text(world) for world in self.worlds]
            columns["size"] = [str(Board.of(world.size)) for world in self.worlds]
        elif self.worlds_were_given or DRAWN in self.settings.get(CHANGES, ""):
            columns["size"] = None
        return columns

    def _boards_are_of_the_seed(self) -> bool:
        """Theseus prints a seed in every header, but only under -r do the later trials use it."""
        if self.seed is None:
            return False
        random_start = self.settings.get("random_start", False)
        return all(
            isinstance(world.size, int) and world == World.from_reference_seed(seed, world.size, random_start)
            for seed, world in enumerate(self.worlds, self.seed)
        )


def _read_board(lines: Sequence[str]) -> World:
    """Return the world on a game's first board."""
    rows = [line.replace(WALL_MARK, "|").split("|")[1:-1] for line in lines if line.startswith("|")]
    if not rows or len(rows) % 2 or any(len(row) != len(rows[0]) for row in rows):
        raise ValueError("the board above it is cut short")
    width, height = len(rows[0]), len(rows) // 2
    squares: dict[str, list[Square]] = defaultdict(list)  # by letter
    for line, row in enumerate(rows):
        for x, cell in enumerate(row, 1):
            for letter in cell.split():
                squares[letter].append((x, height - line // 2))
    poses = [(square, heading) for heading, letter in _AGENT_LETTERS.items() for square in squares[letter]]
    if len(poses) != 1:
        raise ValueError("the board above it needs one agent")
    start, heading = poses[0]
    return World(
        squares["P"], None, None, (width, height), start, heading, wumpuses=squares["W"], golds=squares["G"]
    )
