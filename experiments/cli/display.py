"""Statistics as a table of text."""

from __future__ import annotations

from collections.abc import Sequence

from tabulate import tabulate

from experiments.analysis.configuration import fp_text
from experiments.analysis.statistics import score_cells
from experiments.analysis.summary import Summary

_MAX_SIDE_BY_SIDE = 3


def summary_table(summaries: Sequence[Summary]) -> str:
    """A column for each job, or a line for each when there are many."""
    jobs = [_cells(summary) for summary in summaries]
    if len(jobs) > _MAX_SIDE_BY_SIDE:
        return _by_lines(jobs, summaries)
    return columns_table(jobs) + _failures(summaries)


def columns_table(columns: Sequence[dict[str, str]]) -> str:
    labels = dict.fromkeys(label for column in columns for label in column)
    return _align([[label, *(column.get(label, "-") for column in columns)] for label in labels], 1)


def leaderboard(summaries: Sequence[Summary]) -> str:
    """Best first, fp by fp. Equal means share a rank."""
    fps = list(dict.fromkeys(summary.fp for summary in summaries))
    ranked = sorted(summaries, key=lambda summary: (fps.index(summary.fp), -summary.mean))
    ranks = (1 + sum(other.fp == each.fp and other.mean > each.mean for other in ranked) for each in ranked)
    return _by_lines(
        [{"rank": str(rank), **_cells(each)} for rank, each in zip(ranks, ranked, strict=True)], ranked
    )


def grid(rows: Sequence[dict[str, str]]) -> str:
    """Rows under their labels. The first two columns hold names, and the rest numbers."""
    labels = list(dict.fromkeys(label for row in rows for label in row))
    return _align([labels, *([row.get(label, "-") for label in labels] for row in rows)], 2)


def _by_lines(jobs: Sequence[dict[str, str]], summaries: Sequence[Summary]) -> str:
    shared = ("trials", "seed", "se")
    table = grid([{label: cell for label, cell in job.items() if label not in shared} for job in jobs])
    return f"{table}\n\n{jobs[0]['trials']} trials each, seed {jobs[0]['seed']}{_failures(summaries)}"


def _failures(summaries: Sequence[Summary]) -> str:
    return "".join(
        f"\n{each.label} first failed in {each.first_error}" for each in summaries if each.first_error
    )


def _align(lines: Sequence[Sequence[str]], n_left: int) -> str:
    sides = ["left" if i < n_left else "right" for i in range(len(lines[0]))]
    return tabulate(lines, tablefmt="plain", colalign=sides, disable_numparse=True)


def _used(value: int | list[str] | dict[str, int]) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return (
        ", ".join(value if isinstance(value, list) else (f"{tool} {n:,}" for tool, n in value.items())) or "-"
    )


def _cells(summary: Summary) -> dict[str, str]:
    shares = {
        "fp right": summary.estimate_accuracy,
        "confident": summary.confident_rate,
        "then right": summary.confident_accuracy,
    }
    return {
        "agent": summary.label,
        "fp": fp_text(summary.fp or 0),
        **score_cells(summary._asdict()),
        "gold rate": f"{summary.gold_rate:.2%}",
        "death rate": f"{summary.death_rate:.2%}",
        **({} if summary.errors is None else {"errors": f"{summary.errors:,}"}),
        **{label: f"{share:.1%}" for label, share in shares.items() if share is not None},
        **{name.replace("_", " "): _used(value) for name, value in (summary.usage or {}).items()},
        **({} if summary.ms_per_decision is None else {"ms a decision": f"{summary.ms_per_decision:.3g}"}),
        "time": f"{summary.seconds:.2f} s",
        "seed": f"{summary.seed}",
    }
