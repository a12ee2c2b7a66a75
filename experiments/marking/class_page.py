"""The page about a whole class: who needs attention, the spread of scores, and the commonest errors."""

from __future__ import annotations

import base64
import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from experiments.marking.course import Marking
from experiments.marking.upload import Roster
from experiments.report.templates import write_page

_MAX_BINS = 16
_MAX_ERRORS = 8

# What differs between two students who made the same mistake: the place, and what an exception says.
_PARTICULARS = re.compile(
    r"(?<=Error)[: ].*|(?<=Exception)[: ].*|(?<=compile):.*|(?<=ambiguous):.*|;.*| at \S+, line.*"
)


def write_class_page(
    path: Path,
    marking: Marking,
    remarks: Mapping[str, Sequence[str]],
    roster: Roster | None,
    points: Mapping[str, float],
) -> None:
    """Write the page.

    Args:
        path: In the marking's folder, since it links to the students' pages.
        marking: The results.
        remarks: What the teacher should know about each student's files.
        roster: The course system's, if the teacher gave it.
        points: Each student's; empty if the teacher gave no scale.
    """
    table = marking.gradebook.assign(error_counts=marking.errors)
    rows = table.sort_values("rank", kind="stable").to_dict("records")
    for row in rows:
        student = row["student"]
        row["name"] = roster.names.get(student, student) if roster else student
        row["points"] = points.get(student)
        row["remarks"] = remarks[student]
        row["lacks_row"] = roster is not None and student in roster.without_row
    means = [row["mean"] for row in rows if row["played"]]
    script = (files("experiments.report") / "class.js").read_text(encoding="utf-8")
    write_page(
        path,
        "class.html",
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        rows=rows,
        marking=marking,
        has_points=bool(points),
        attention=sorted(
            (row for row in rows if row["problem"] or row["lacks_row"]),
            key=lambda row: (row["played"], -row["errors"]),
        ),
        absent=roster.without_submission if roster else [],
        median=float(np.median(means)) if means else None,
        bins=_histogram(means, {name: figures.mean for name, figures in marking.built_in.items()}),
        errors=_commonest_errors(rows),
    )


def _histogram(means: Sequence[float], built_in: Mapping[str, float]) -> list[dict[str, Any]]:
    """Bins of equal width, from the highest down, with their counts and the built-in agents in each.

    Beyond the range of the class, only the bins of the built-in agents are listed.
    """
    if not means:
        return []
    n_bins = min(4 + len(means) // 2, _MAX_BINS)
    ticks = MaxNLocator(n_bins, steps=[1, 2, 5, 10]).tick_values(min(means) - 1, max(means) + 1)
    width = max(round(ticks[1] - ticks[0]), 1)
    counts = Counter(math.floor(mean / width) for mean in means)
    agents = defaultdict(list)
    for name, mean in sorted(built_in.items(), key=lambda agent: -agent[1]):
        agents[math.floor(mean / width)].append((name, mean))
    return [
        {
            "low": number * width,
            "high": (number + 1) * width,
            "count": counts[number],
            "share": counts[number] / max(counts.values()),
            "agents": agents[number],
        }
        for number in sorted({*range(min(counts), max(counts) + 1), *agents}, reverse=True)
    ]


def _commonest_errors(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The kinds of error that the most students had, each with those students and its number of games."""
    students = defaultdict(list)
    n_games: Counter[str] = Counter()
    for row in rows:
        own: Counter[str] = Counter()
        for text, count in row["error_counts"].items():
            own[_PARTICULARS.sub("", text)] += count
        n_games += own
        for kind in own:
            students[kind].append(row)
    kinds = sorted(students, key=lambda kind: (-len(students[kind]), -n_games[kind]))
    return [
        {"kind": kind, "students": students[kind], "n_games": n_games[kind]} for kind in kinds[:_MAX_ERRORS]
    ]
