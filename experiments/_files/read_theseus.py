"""Reading Theseus's files: wumpus_out.txt, several of them joined, and score lists."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from io import StringIO
from itertools import chain, islice
from typing import Any

import pandas as pd

from experiments._files.cells import read_flag, read_probability, read_whole
from experiments._files.columns import COLUMNS
from experiments._files.write_theseus import OWN_WORLDS
from experiments._run.results import LETTERS, NO_OP_LETTER
from wumpus import Action
from wumpus._rules import STANDARD_PITS

_SETTINGS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "dimensions": ("size", str.strip),
    "maximum number of steps": ("max_steps", read_whole),
    "number of trials": ("trials", read_whole),
    "random agent location": ("random_start", read_flag),
    "random number seed": ("seed", read_whole),
    "non-deterministic forward probability": ("fp", read_probability),
    "rules": ("rules", str.strip),
    "pits": ("pits", read_whole),
    "pit probability": ("pit_probability", read_probability),
    "worlds given": ("worlds given", read_whole),
}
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
    gappy = {"int64": "Int64", "bool": "boolean", "str": object}
    table = table.reindex(
        columns=[name for name in COLUMNS if name in table or name in ("fp", "steps", "outcome")]
    )
    for name, kind in COLUMNS.items():
        if name in table:
            table[name] = table[name].astype(gappy.get(kind, kind) if table[name].isna().any() else kind)
    return table


def _read_score_list(lines: Lines) -> pd.DataFrame:
    scores: list[int] = []
    for number, text in lines:
        text = text.strip(",;\t")
        is_title = not scores and number <= 5 and any(char.isalpha() for char in text[:1])
        if not text or text.startswith("#") or is_title:
            continue
        try:
            if (score := read_whole(text)) is None:
                raise ValueError("a value is missing")
        except ValueError as error:
            raise ValueError(
                f"it has no header with trial and score, nor is it a list of scores: line {number} has "
                f"{text[:50]!r}, and {error}"
            ) from None
        scores.append(score)
    if not scores:
        raise ValueError("it has no trials")
    return pd.DataFrame({"trial": range(len(scores)), "score": scores})


@dataclass
class _Run:
    """One run's part of an output file."""

    line: int
    own_worlds: bool
    settings: dict[str, Any] = field(default_factory=dict)
    scores: list[int | None] = field(default_factory=list)
    histories: list[list[str]] = field(default_factory=list)  # these two only if the boards were written
    outcomes: list[str] = field(default_factory=list)

    def take(self, text: str) -> None:
        label, _, value = " ".join(text.lower().split()).partition(":")
        if label == "last action":
            if (name := value.strip().upper()) == "START_TRIAL":
                self.histories.append([])
                self.outcomes.append("timeout")
            elif name in Action.__members__ and self.histories:
                self.histories[-1].append(LETTERS[Action[name]])
        elif label in _SETTINGS:
            name, read = _SETTINGS[label]
            self.settings[name] = read(value)
        elif re.fullmatch(r"trial \d+ score", label):
            self.scores.append(read_whole(value))
        elif (last_word := label.rpartition(" ")[2]) in _ENDINGS and self.outcomes:
            self.outcomes[-1] = _ENDINGS[last_word]

    def table(self) -> pd.DataFrame:
        expected = self.settings.pop("trials", None)
        if len(self.scores) != expected or None in self.scores:
            raise ValueError(
                f"the run at line {self.line} is cut short: {len(self.scores)} of {expected} scores"
            )
        columns: dict[str, Any] = {
            "trial": range(len(self.scores)),
            "score": self.scores,
            "rules": "standard",
        }
        columns["pits"] = None if "pit_probability" in self.settings else STANDARD_PITS
        if len(self.histories) == expected:
            columns["steps"], columns["outcome"] = list(map(len, self.histories)), self.outcomes
            columns["actions"] = ["".join(letters).rstrip(NO_OP_LETTER) for letters in self.histories]
        table = pd.DataFrame(columns)
        seed = self.settings.pop("seed", None)
        if self.settings.pop("worlds given", None):  # then neither the seed nor one size says what was played
            seed, self.settings["size"] = None, None
        table["seed" if self.own_worlds else "reference_seed"] = pd.array([seed] * len(table), "Int64")
        return table.assign(**self.settings)


def _read_output(lines: Lines) -> pd.DataFrame:
    runs: list[_Run] = []
    for number, text in lines:
        if text[0] in "|+":
            continue
        if text.lower().startswith(_BANNER):
            runs.append(_Run(number, own_worlds=OWN_WORLDS in text))
        elif runs:
            try:
                runs[-1].take(text)
            except ValueError as error:
                raise ValueError(f"line {number} has {text[:50]!r}: {error}") from None
    return pd.concat([run.table() for run in runs], ignore_index=True)
