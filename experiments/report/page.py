"""Gathering what the report shows."""

from __future__ import annotations

import base64
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from belief.render.heat_maps import HEAT_MAPS, heat_picture
from experiments.analysis.comparison import against_the_best, comparison_cells
from experiments.analysis.configuration import fp_text
from experiments.analysis.groups import Group, groups_in_files
from experiments.analysis.plots.common import MAX_GROUPS
from experiments.analysis.plots.figures import PLOTS, figure_bytes
from experiments.analysis.statistics import describe, mean_with_interval, score_cells
from experiments.decisions.frames import Frame, frames_of
from experiments.decisions.mistakes import MistakeFinder
from experiments.report.lessons import Lesson, lessons_in
from experiments.report.templates import write_page
from experiments.runner.results import FAILED
from wumpus.render.board import NARROW_ROOM, draw_scene
from wumpus.render.svg import svg
from wumpus.support.progress import Progress

MAX_REPLAYED_GROUPS = 40
_MAX_TEXT = 20_000  # characters of a trial's notes or error
_FIGURES, _QUARTILES = ("trials", "mean", "se", "95% interval"), ("min", "q1", "median", "q3", "max")
_PLOTTED = {"fp": float, "score": float, "outcome": object, "fp_estimate": float, "ms_per_decision": float}


def write_report(path: Path, tables: Mapping[str, pd.DataFrame], progress: Progress) -> None:
    """`tables` goes by the names of their files."""
    groups, finder = groups_in_files(tables), MistakeFinder(progress)
    if len(groups) > MAX_GROUPS:
        raise ValueError(f"a report holds {MAX_GROUPS} configurations, not {len(groups):,}")
    trials: list[dict[str, Any]] = []
    for done, group in enumerate(replayed := groups[:MAX_REPLAYED_GROUPS]):
        progress("Replaying trials", done, len(replayed))
        trials += [_replay(group, lesson) for lesson in lessons_in(group.rows, finder)]
    script = (files(__package__) / "page.js").read_text(encoding="utf-8")
    write_page(
        path,
        "page.html",
        files=list(tables),
        statistics=[_statistics(group) for group in groups],
        settings=_settings(groups),
        plots=list(_plots(groups, progress)),
        comparisons=[comparison_cells(row) for _, others in against_the_best(groups) for _, row in others],
        trials=trials,
        left_out=len(groups) - len(replayed),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _statistics(group: Group) -> dict[str, str]:
    figures, se = (
        describe(group.rows["score"].value_counts().to_dict()),
        mean_with_interval(group.independent_scores()).se,
    )
    cells = score_cells(figures | {"se": None if math.isnan(se) else se, "tries": group.tries})
    outcomes = group.rows["outcome"].dropna()
    return {
        "agent": group.label,
        "fp": fp_text(group.fp),
        **{label: cells[label] for label in _FIGURES},
        **{kind: f"{(outcomes == kind).mean():.1%}" if len(outcomes) else "-" for kind in ("gold", "death")},
        "errors": f"{(outcomes == FAILED).sum():,}" if len(outcomes) else "-",
        **{label: cells[label] for label in _QUARTILES},
    }


def _settings(groups: Sequence[Group]) -> list[dict[str, str]]:
    def values(rows: pd.DataFrame, name: str) -> str:
        return ", ".join(map(str, rows[name].dropna().unique()[:5])) if name in rows else ""

    rows = [
        {"agent": each.label, "game": each.configuration.describe_game()}
        | {name: values(each.rows, name) or "-" for name in ("seed", "options")}
        for each in groups
    ]
    return list({tuple(row.values()): row for row in rows}.values())


def _plots(groups: Sequence[Group], progress: Progress) -> Iterator[tuple[str, str, str]]:
    """Titles, with a wide image and a narrow one. A plot of what the results do not record is left out."""
    table = pd.concat(
        each.rows.reindex(columns=[*_PLOTTED, "trial", "tries", "steps", "actions"])
        .astype(_PLOTTED)
        .assign(agent=each.label)
        for each in groups
    )
    for done, plot in enumerate(PLOTS.values()):
        progress("Drawing plots", done, len(PLOTS))
        if table[plot.needs].notna().any():
            wide, narrow = (
                base64.b64encode(figure_bytes(plot, table, "svg", each)).decode() for each in (False, True)
            )
            yield plot.title, wide, narrow


def _replay(group: Group, lesson: Lesson) -> dict[str, Any]:
    row = lesson.row
    texts = {
        name: text[:_MAX_TEXT] + "..." * (len(text) > _MAX_TEXT)
        for name in ("world_file", "error", "notes")
        if isinstance(text := row.get(name), str) and text
    }
    try:
        frames = list(frames_of(row, lesson.step))
    except ValueError as error:
        frames, texts["not shown"] = [], str(error)
    return {
        "title": f"{group.title}: {lesson.title}, number {row['trial']}, scored {row['score']}",
        "reasons": lesson.reasons,
        "texts": texts,
        "frames": [frame._asdict() | {"pictures": _pictures(frame)} for frame in frames],
        "first": sum(frame.step < lesson.step for frame in frames),
    }


def _pictures(frame: Frame) -> list[str]:
    """Each by itself, so that on a phone they wrap and do not shrink."""
    pictures = {"the world": draw_scene(frame.scene._replace(captions=()), NARROW_ROOM)}
    if belief := frame.belief:
        pictures |= {
            f"belief: {name}": heat_picture(belief.rules.bounding_board, belief.grid(name), name)
            for name in HEAT_MAPS
        }
    return [svg(picture, description) for description, picture in pictures.items()]
