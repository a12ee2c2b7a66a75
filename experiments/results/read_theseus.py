"""Reading Theseus's files: wumpus_out.txt, several of them joined, and score lists."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from io import StringIO
from itertools import chain, count, islice
from typing import Any

import pandas as pd

from experiments.results.cells import Column, read_columns, read_whole, reader_of
from experiments.results.columns import COLUMNS
from experiments.results.theseus_boards import read_board
from experiments.results.write_theseus import LABELS, OWN_WORLDS, USUAL
from experiments.runner.results import FAILED, letters_of
from experiments.runner.worlds import world_text
from experiments.results.settings import CHANGES, DRAWN
from wumpus import Action, World
from wumpus.board import Board

_COLUMN_OF_LABEL = {label.lower(): column for column, label in LABELS.items()}
_COUNTS = {"number of trials": "trials", "random number seed": "seed", "worlds given": "worlds given"}
_ENDINGS = {"gold!!": "gold", "dead!!": "death", "gold.": "climbed"}
_BANNER = "wumpus-lite"

Lines = Iterable[tuple[int, str]]


def read_theseus(content: str, agent: str) -> pd.DataFrame:
    with StringIO(content) as file:
        lines = (
            (number, text)
            for number, line in enumerate(file, 1)
            if (text := line.strip().strip("\ufeff\x1a"))
        )
        opening = list(islice(lines, 10))
        is_output = any(text.lower().startswith(_BANNER) for _, text in opening)
        table = (_read_output if is_output else _read_score_list)(chain(opening, lines))
    table = table.assign(agent=agent)
    # These files do not hold everything, so any column of numbers can have gaps.
    nullable = {"int64": "Int64", "bool": "boolean", "str": object}
    table = table.reindex(
        columns=[name for name in COLUMNS if name in table or name in ("fp", "steps", "outcome")]
    )
    for name, kind in COLUMNS.items():
        if name in table:
            table[name] = table[name].astype(nullable.get(kind, kind) if table[name].isna().any() else kind)
    return table


def _read_score_list(lines: Lines) -> pd.DataFrame:
    cells: list[str] = []
    first_lines: dict[str, int] = {}
    for number, text in lines:
        text = text.strip(",;\t")
        is_title = not cells and number <= 5 and any(char.isalpha() for char in text[:1])
        if text and not text.startswith("#") and not is_title:
            cells.append(text)
            first_lines.setdefault(text, number)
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
    scores = dict(zip(first_lines, values, strict=True))
    return pd.DataFrame({"trial": range(len(cells)), "score": [scores[cell] for cell in cells]})


@dataclass
class _Run:
    """One run's part of an output file."""

    line: int
    own_worlds: bool
    settings: dict[str, Any] = field(default_factory=dict)
    scores: list[int | None] = field(default_factory=list)
    histories: list[list[Action]] = field(default_factory=list)  # these three only with the boards
    outcomes: list[str] = field(default_factory=list)
    worlds: list[World] = field(default_factory=list)
    board: list[str] = field(default_factory=list)  # the lines of the step being read

    def take(self, text: str) -> None:
        if text[0] in "|+" and text[-1] == text[0]:
            self.board.append(text)
            return
        label, _, value = " ".join(text.lower().split()).partition(":")
        if label == "last action":
            if (name := value.strip().upper()) == "START_TRIAL":
                self.histories.append([])
                self.outcomes.append("timeout")
                self.worlds += [read_board(self.board)] if self.board else []
            elif name in Action.__members__ and self.histories:
                self.histories[-1].append(Action[name])
            self.board = []
        elif column := _COLUMN_OF_LABEL.get(label):
            mark = "," if COLUMNS[column] == "float64" and "," in value else "."  # Java prints its locale's
            self.settings[column] = reader_of(column)(value, mark)
        elif label in _COUNTS:
            self.settings[_COUNTS[label]] = read_whole(value, ".")
        elif re.fullmatch(r"trial \d+ score", label):
            self.scores.append(read_whole(value, "."))
        elif (last_word := text.lower().split()[-1]) in _ENDINGS and self.outcomes:
            self.outcomes[-1] = _ENDINGS[last_word]

    def table(self) -> pd.DataFrame:
        expected = self.settings.pop("trials", None)
        if len(self.scores) != expected or None in self.scores:
            raise ValueError(
                f"the run at line {self.line} is cut short: {len(self.scores)} of {expected} scores"
            )
        columns = {column: value for column, value in USUAL.items() if value is not None}
        columns |= {"trial": range(len(self.scores)), "score": self.scores}
        if "pit_probability" in self.settings:
            columns["pits"] = None
        if len(self.histories) == expected:
            columns["steps"] = list(map(len, self.histories))
            columns["outcome"] = [
                FAILED if outcome == "timeout" and steps < self.settings.get("max_steps", 0) else outcome
                for outcome, steps in zip(self.outcomes, columns["steps"], strict=True)
            ]
            columns["actions"] = list(map(letters_of, self.histories))
        seed, given = self.settings.pop("seed", None), self.settings.pop("worlds given", None)
        return pd.DataFrame(columns | self.settings | self._world_columns(seed, bool(given)))

    def _world_columns(self, seed: int | None, given: bool) -> dict[str, Any]:
        """Theseus prints a seed in every header, but only under -r do the later trials use it."""
        n, has_boards = len(self.scores), len(self.worlds) == len(self.scores)
        if self.own_worlds:
            holds = not given
        else:
            holds = has_boards and seed is not None and all(map(self._is_of_seed, self.worlds, count(seed)))
        kept = seed if holds or (self.own_worlds and has_boards) else None  # ours also decides the slips
        columns = {"seed" if self.own_worlds else "reference_seed": pd.array([kept] * n, "Int64")}
        if has_boards and not holds:
            columns["world"] = [world_text(world) for world in self.worlds]
            columns["size"] = [str(Board.of(world.size)) for world in self.worlds]
        elif given or DRAWN in self.settings.get(CHANGES, ""):
            columns["size"] = None
        return columns

    def _is_of_seed(self, world: World, seed: int) -> bool:
        random_start = self.settings.get("random_start", False)
        return isinstance(world.size, int) and world == World.from_reference_seed(
            seed, world.size, random_start
        )


def _read_output(lines: Lines) -> pd.DataFrame:
    runs: list[_Run] = []
    for number, text in lines:
        if text.lower().startswith(_BANNER):
            runs.append(_Run(number, own_worlds=OWN_WORLDS in text))
        elif runs:
            try:
                runs[-1].take(text)
            except ValueError as error:
                raise ValueError(f"line {number} has {text[:50]!r}: {error}") from None
    return pd.concat([run.table() for run in runs], ignore_index=True)
