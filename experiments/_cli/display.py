"""Statistics as a table of text."""

from __future__ import annotations

from collections.abc import Sequence

from experiments._summary import Summary


def summary_table(summaries: Sequence[Summary]) -> str:
    """A line for each statistic and a column for each job."""
    columns = [_cells(summary) for summary in summaries]
    widths = [max(map(len, column.values())) for column in columns]
    return "\n".join(
        f"{label:<12}"
        + "".join(f"   {column[label]:>{width}}" for column, width in zip(columns, widths, strict=True))
        for label in columns[0]
    )


def _cells(summary: Summary) -> dict[str, str]:
    interval = summary.interval()
    return {
        "agent": summary.agent,
        "fp": f"{summary.fp:.4g}",
        "trials": f"{summary.trials:,}",
        "mean": f"{summary.mean:.2f}",
        "95% interval": f"{interval[0]:.2f} to {interval[1]:.2f}" if interval else "-",
        "se": "-" if summary.se is None else f"{summary.se:.2f}",
        "sd": "-" if summary.sd is None else f"{summary.sd:.2f}",
        "minimum": f"{summary.min}",
        "1st quartile": f"{summary.q1:g}",
        "median": f"{summary.median:g}",
        "3rd quartile": f"{summary.q3:g}",
        "maximum": f"{summary.max}",
        "mode": f"{summary.mode}",
        "gold rate": f"{summary.gold_rate:.2%}",
        "death rate": f"{summary.death_rate:.2%}",
        "time": f"{summary.seconds:.2f} s",
        "seed": f"{summary.seed}",
    }
