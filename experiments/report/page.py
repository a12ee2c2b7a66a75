"""Gathering what the page shows. The template escapes all text, so only our own pictures are markup."""

from __future__ import annotations

import base64
import hashlib
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from io import BytesIO
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from experiments import __version__
from experiments.comparison import comparison, comparison_cells
from experiments.frames import frames_of
from experiments.groups import Group, by_configuration, labelled
from experiments.plots.common import MAX_GROUPS, WIDTH, height_for
from experiments.plots.distributions import SCORE_ROW, plot_cdf, plot_scores
from experiments.plots.summaries import SHARE_ROW, plot_estimates, plot_means, plot_outcomes
from experiments.statistics import describe, score_cells
from wumpus.render.svg import svg
from wumpus.support.progress import Progress

MAX_REPLAYED_GROUPS = 40
_MAX_TEXT = 20_000  # characters of a trial's notes or error
_FIGURES = ("trials", "mean", "se", "95% interval", "min", "q1", "median", "q3", "max")


def report_page(tables: Mapping[str, pd.DataFrame], progress: Progress) -> str:
    """`tables` goes by the names of their files."""
    groups = labelled([group for name, table in tables.items() for group in by_configuration(table, name)])
    if len(groups) > MAX_GROUPS:
        raise ValueError(f"a report holds {MAX_GROUPS} configurations, not {len(groups):,}")
    trials: list[dict[str, Any]] = []
    for done, group in enumerate(replayed := groups[:MAX_REPLAYED_GROUPS]):
        progress("Replaying trials", done, len(replayed))
        trials += _extremes(group)
    folder = files(__package__)
    script = (folder / "page.js").read_text(encoding="utf-8")
    template = jinja2.Template((folder / "page.html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        files=list(tables),
        statistics=[_statistics(group) for group in groups],
        settings=_settings(groups),
        plots=list(_plots(groups, progress)),
        comparisons=list(_comparisons(groups)),
        trials=trials,
        left_out=len(groups) - len(replayed),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )


def _statistics(group: Group) -> dict[str, str]:
    cells = score_cells(describe(group.rows["score"].value_counts().to_dict()))
    outcomes = group.rows["outcome"].dropna()
    return {
        "agent": group.label,
        "fp": "-" if math.isnan(group.fp) else f"{group.fp:.4g}",
        **{label: cells[label] for label in _FIGURES},
        **{kind: f"{(outcomes == kind).mean():.1%}" if len(outcomes) else "-" for kind in ("gold", "death")},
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


def _plots(groups: Sequence[Group], progress: Progress) -> Iterator[tuple[str, str]]:
    """Titles and images. A plot of something that the results do not record is left out."""
    kinds = {"fp": float, "score": float, "outcome": object, "fp_estimate": float}
    table = pd.concat(
        each.rows.reindex(columns=list(kinds)).astype(kinds).assign(agent=each.label) for each in groups
    )
    n_learners = len(table.dropna(subset="fp_estimate")[["agent", "fp"]].drop_duplicates())
    plots = [
        ("Mean scores", plot_means, "fp", 4.2),
        ("Score distributions", plot_scores, "score", height_for(len(groups), SCORE_ROW)),
        ("Cumulative distributions", plot_cdf, "score", 4.6),
        ("Outcomes", plot_outcomes, "outcome", height_for(len(groups), SHARE_ROW)),
        ("Estimates of fp", plot_estimates, "fp_estimate", height_for(n_learners, SHARE_ROW)),
    ]
    for done, (title, plot, needed, height) in enumerate(plots):
        progress("Drawing plots", done, len(plots))
        if table[needed].notna().any():
            figure, image = Figure((WIDTH + 2 * (len(groups) // 20), height), layout="constrained"), BytesIO()
            with (
                warnings.catch_warnings(),
                matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}),
            ):
                warnings.filterwarnings("ignore", "Glyph")  # the browser supplies the letters
                plot(table, figure.subplots())
                figure.savefig(image, format="svg", metadata={"Date": None})
            yield title, base64.b64encode(image.getvalue()).decode()


def _comparisons(groups: Sequence[Group]) -> Iterator[dict[str, str]]:
    """In each game, the best against each of the others. Results that record no game meet every such best."""
    ranked = sorted(
        (each for each in groups if len(each.rows) > 1), key=lambda each: -each.rows["score"].mean()
    )
    bests: list[Group] = []
    for each in [each for each in ranked if each.configuration.game] or ranked[:1]:
        if all(each.configuration.differences_from(best.configuration) for best in bests):
            bests.append(each)
    for best in bests:
        for other in ranked:
            if other is not best and not other.configuration.differences_from(best.configuration):
                yield comparison_cells(comparison(best, other))


def _extremes(group: Group) -> Iterator[dict[str, Any]]:
    scores = group.rows["score"].to_numpy()
    won = (group.rows["outcome"] == "gold").to_numpy(bool, na_value=False)
    places = {int(scores.argmax()): "best trial"}
    places.setdefault(int(scores.argmin()), "worst trial")
    if won.any():  # the best is often a game with the gold on the start square
        places.setdefault(int(won.nonzero()[0][scores[won].argmin()]), "hardest win")
    for place, which in places.items():
        (row,) = group.rows.iloc[[place]].to_dict("records")
        title = f"{group.title}: the {which}, number {row['trial']}, scored {row['score']}"
        texts = {
            name: text[:_MAX_TEXT] + "..." * (len(text) > _MAX_TEXT)
            for name in ("world_file", "error", "notes")
            if isinstance(text := row.get(name), str) and text
        }
        try:
            frames = [svg(each, "world and belief") for each in frames_of(row)]
        except ValueError as error:
            frames, texts["not shown"] = [], str(error)
        yield {"title": title, "texts": texts, "frames": frames}
