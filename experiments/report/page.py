"""Gathering what the report shows: statistics, comparisons, plots, and trials to step through.

Each part becomes plain values for page.html. The plots and pictures are SVG, and the one script is put in the
page with its hash, which the page's security policy names, so that no other script can run.
"""

from __future__ import annotations

import base64
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from belief.views import HEAT_MAPS, heat_picture
from experiments.analysis.comparison import against_the_best, comparison_cells
from experiments.analysis.formats import MISSING, Cells, cells
from experiments.analysis.groups import Group, groups_in_files
from experiments.analysis.plots.common import MAX_GROUPS
from experiments.analysis.plots.figures import PLOTS, figure_bytes, sweep_bytes
from experiments.analysis.plots.means import swept_keys
from experiments.decisions.frames import Frame, frames_of
from experiments.decisions.mistakes import MistakeFinder
from experiments.report.lessons import Lesson, lessons_in
from experiments.report.templates import write_page
from wumpus.render.board import NARROW_ROOM, draw_scene
from wumpus.render.picture import svg
from wumpus.support.progress import Progress

MAX_REPLAYED_GROUPS = 40

_MAX_TEXT = 20_000  # characters of a trial's notes or error
_MAX_LISTED = 5  # seeds of one configuration
_PLOTTED = {"fp": float, "score": float, "outcome": object, "fp_estimate": float, "ms_per_decision": float}

# The columns of the tables: the heading that a terminal has room for, and the one on the page.
_STATISTICS = {
    "agent": "agent",
    "fp": "fp",
    "ms a decision": "ms per decision",
    "mean": "mean score",
    "95% interval": "95% interval",
    "se": "standard error",
    "trials": "trials",
    "gold": "won the gold",
    "death": "died",
    "errors": "agent errors",
}
_QUARTILES = {
    "agent": "agent",
    "fp": "fp",
    "min": "lowest score",
    "q1": "lower quartile",
    "median": "median",
    "q3": "upper quartile",
    "max": "highest score",
}
_COMPARISONS = {
    "B": "agent",
    "fp": "fp",
    "A - B": "the best leads by",
    "95% interval": "95% interval",
    "p": "p-value",
    "A": "best agent",
    "mean A": "mean score of the best",
    "mean B": "mean score of this agent",
    "trials": "trials",
}


def write_report(path: Path, tables: Mapping[str, pd.DataFrame], progress: Progress) -> None:
    """Write the report of these result tables, which go by the names of their files."""
    groups = groups_in_files(tables)
    if len(groups) > MAX_GROUPS:
        raise ValueError(f"a report holds {MAX_GROUPS} configurations, not {len(groups):,}")
    replayed = groups[:MAX_REPLAYED_GROUPS]
    finder = MistakeFinder(progress)
    replays = []
    pictures: dict[str, int] = {}
    for done, group in enumerate(replayed):
        progress("Replaying trials", done, len(replayed))
        lessons = lessons_in(group.rows, finder)
        replays.append((group.title, [_replay(lesson, pictures) for lesson in lessons]))
    script = (files(__package__) / "page.js").read_text(encoding="utf-8")
    write_page(
        path,
        "page.html",
        with_wall=any("walls" in dict(group.configuration.game) for group in replayed),
        files=list(tables),
        statistics=_statistics(groups),
        quartiles=[_renamed(cells(group.summary(), _QUARTILES), _QUARTILES) for group in groups],
        settings=_settings(groups),
        plots=list(_plots(groups, progress)),
        comparisons=_comparisons(groups),
        replays=replays,
        pictures=list(pictures),
        left_out=len(groups) - len(replayed),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _statistics(groups: Sequence[Group]) -> list[Cells]:
    """Return a row for each configuration. The time has a column if any of them was timed."""
    headings = dict(_STATISTICS)
    times = [group.ms_per_decision().mean for group in groups]
    if all(map(math.isnan, times)):
        del headings["ms a decision"]
    rows = []
    for group, time in zip(groups, times, strict=True):
        figures = group.summary() | {"ms_per_decision": time}
        if group.rows["outcome"].isna().all():
            figures["errors"] = None
        rows.append(_renamed(cells(figures, headings), headings))
    return rows


def _comparisons(groups: Sequence[Group]) -> list[Cells]:
    """Return a row for each configuration that is not the best of its game, in the order of the scores."""
    pairs = [pair for _, rivals in against_the_best(groups) for pair in rivals]
    return [
        _renamed(comparison_cells(row), _COMPARISONS)
        for group in groups
        for rival, row in pairs
        if rival is group
    ]


def _renamed(row: Cells, headings: Mapping[str, str]) -> Cells:
    return {new: row[old] for old, new in headings.items()}


def _settings(groups: Sequence[Group]) -> list[Cells]:
    """Return each configuration's game, seeds and options. Those that differ only in fp share a row."""
    rows = []
    for group in groups:
        row = {
            "agent": group.label,
            "game": group.configuration.describe_game(),
            "seed": _listed(group.rows, "seed"),
            "options": _listed(group.rows, "options"),
        }
        if row not in rows:
            rows.append(row)
    return rows


def _listed(trials: pd.DataFrame, column: str) -> str:
    if column not in trials:
        return MISSING
    return ", ".join(map(str, trials[column].dropna().unique()[:_MAX_LISTED])) or MISSING


def _plots(groups: Sequence[Group], progress: Progress) -> Iterator[tuple[str, str, str]]:
    """Yield each plot's title, wide image and narrow image. A plot of what is not recorded is left out."""
    keys = swept_keys(groups)
    n_plots = len(keys) + len(PLOTS)
    for done, key in enumerate(keys):
        progress("Drawing plots", done, n_plots)
        shown = _in_the_sweep(groups, key)
        wide = sweep_bytes(shown, key)
        narrow = sweep_bytes(shown, key, narrow=True)
        yield f"Mean score against {key.removeprefix('rule.')}", _base64(wide), _base64(narrow)

    # The labels take the place of the agents, so that the plots tell apart what the tables tell apart.
    columns = [*_PLOTTED, "trial", "tries", "steps", "actions"]
    table = pd.concat(
        group.rows.reindex(columns=columns).astype(_PLOTTED).assign(agent=group.label) for group in groups
    )
    for done, plot in enumerate(PLOTS.values(), len(keys)):
        progress("Drawing plots", done, n_plots)
        if table[plot.needs].notna().any():
            wide = figure_bytes(plot, table, "svg")
            narrow = figure_bytes(plot, table, "svg", narrow=True)
            yield plot.title, _base64(wide), _base64(narrow)


def _in_the_sweep(groups: Sequence[Group], key: str) -> list[Group]:
    """Return the groups that have this option or rule, and the others that played one of their games."""
    swept = [group.configuration for group in groups if group.configuration.setting(key)]
    return [group for group in groups if not all(map(group.configuration.differences_from, swept))]


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _replay(lesson: Lesson, pictures: dict[str, int]) -> dict[str, Any]:
    """Return what the page shows of one trial. One that cannot be replayed says why.

    Most pictures recur, so the page holds each once. `pictures` has their numbers, and gains any new ones.
    """

    def numbers_of(frame: Frame) -> list[int]:
        return [pictures.setdefault(picture, len(pictures)) for picture in _pictures(frame)]

    row = lesson.row
    texts = {}
    for name in "world_file", "error", "notes":
        text = row.get(name)
        if isinstance(text, str) and text:
            texts[name] = text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}..."
    try:
        frames = list(frames_of(row, lesson.step))
    except ValueError as error:
        frames = []
        texts["not shown"] = str(error)
    return {
        "title": f"{lesson.title.capitalize()}: trial {row['trial']}, which scored {row['score']}",
        "reasons": lesson.reasons,
        "texts": texts,
        "frames": [frame._asdict() | {"pictures": numbers_of(frame)} for frame in frames],
        "first": sum(frame.step < lesson.step for frame in frames),
    }


def _pictures(frame: Frame) -> list[str]:
    """Return the world and each of the belief's maps as separate pictures, so that on a phone they wrap."""
    pictures = [svg(draw_scene(frame.scene._replace(captions=()), NARROW_ROOM), "the world")]
    if frame.belief is not None:
        rules = frame.belief.rules
        for name in HEAT_MAPS:
            picture = heat_picture(rules.bounding_board, frame.belief.grid(name), name, rules.walls)
            pictures.append(svg(picture, f"belief: {name}"))
    return pictures
