"""A table for a paper: each configuration, with the best marked and those that tie with it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from experiments.analysis.comparison import against_the_best
from experiments.analysis.configuration import fp_text
from experiments.analysis.groups import Group, by_configuration
from experiments.analysis.statistics import SIGNIFICANCE, holm, mean_with_interval
from experiments.results.columns import escape_formula
from experiments.runner.results import FAILED

_LATEX_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}
_DAGGER = "\N{DAGGER}"
_NOTE = (
    "Bold: the best mean in its game. {}: a {} test with Holm's correction cannot tell it from that, at 5%."
)


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each configuration, with its `label`, its `mean`, and its 95% interval from `low` to `high`.

    `best` marks the highest mean in each game and at each fp. `p_holm` is from the others' tests against
    it, paired where they played the same worlds, with Holm's correction. At 0.05 or more they are
    `tied_with_best`.
    """
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise ValueError("summarize takes a table with trials, from run_trials, run_sweep or load")
    return summary_of(by_configuration(table))


def summary_of(groups: Sequence[Group]) -> pd.DataFrame:
    rows = {
        id(each): {
            "label": each.label,
            "agent": each.configuration.agent,
            "fp": each.fp,
            "trials": len(each.rows),
        }
        | mean_with_interval(each.independent_scores())._asdict()
        | {"errors": int((each.rows["outcome"] == FAILED).sum()) if "outcome" in each.rows else 0}
        | {"ms_per_decision": each.ms_per_decision().mean, "best": False, "tied_with_best": False}
        | {"p_holm": math.nan, "paired": False}
        for each in groups
    }
    for best, others in against_the_best(groups):
        rows[id(best)]["best"] = True
        adjusted = holm(np.array([compared["p_value"] for _, compared in others]))
        for (other, compared), p_value in zip(others, adjusted.tolist(), strict=True):
            rows[id(other)] |= {
                "p_holm": p_value,
                "tied_with_best": p_value >= SIGNIFICANCE,
                "paired": compared["paired"],
            }
    return pd.DataFrame(rows.values())


def csv_table(summary: pd.DataFrame) -> str:
    names = {name: summary[name].map(escape_formula) for name in ("label", "agent")}
    return summary.assign(**names).to_csv(index=False, lineterminator="\n", float_format="%.10g")


def markdown_table(summary: pd.DataFrame) -> str:
    def escaped(text: str) -> str:
        return (
            re.sub(r"[\\`*_\[\]|#~$]", r"\\\g<0>", text)
            .replace("&", "&amp;")
            .replace("<", "&lt;")
            .replace(">", "&gt;")
        )

    header, *lines = _lines(summary, escaped, str, "**{}**", f"{{}} {_DAGGER}")
    aligned = ["left"] + ["right"] * (len(header) - 1)
    table = tabulate(lines, header, "pipe", colalign=aligned, disable_numparse=True)
    return f"{table}\n\n{_note(summary, _DAGGER)}\n"


def latex_table(summary: pd.DataFrame) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\~^<>|&%$#_{}\[*]", lambda match: _latex_for(match[0]), text)

    def number(text: str) -> str:
        return re.sub(r"-(?=\d)", "$-$", text)

    header, *lines = _lines(summary, escaped, number, r"\textbf{{{}}}", r"{}$^\dagger$")
    rows = [" & ".join(cells) + r" \\" for cells in (header, *lines)]
    opening = [
        r"% It needs \usepackage{booktabs}.",
        f"% {_note(summary, 'Dagger')}",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
    ]
    return "\n".join(
        [*opening, r"\toprule", rows[0], r"\midrule", *rows[1:], r"\bottomrule", r"\end{tabular}", ""]
    )


FORMATS = {"markdown": markdown_table, "latex": latex_table, "csv": csv_table}


def _latex_for(character: str) -> str:
    if character in "[*":  # the \\ that ends the row above would take either for its argument
        return f"{{{character}}}"
    return rf"\{_LATEX_WORDS[character]}{{}}" if character in _LATEX_WORDS else f"\\{character}"


def _note(summary: pd.DataFrame, dagger: str) -> str:
    is_paired = summary["paired"][summary["p_holm"].notna()].all()
    return _NOTE.format(dagger, "paired" if is_paired else "paired (or for different worlds, Welch's)")


def _lines(
    summary: pd.DataFrame, escaped: Callable[[str], str], number: Callable[[str], str], best: str, tied: str
) -> Iterator[list[str]]:
    """The header, and then each row's cells."""
    for i, row in enumerate(summary.itertuples()):
        mean = number(f"{row.mean:.1f}")
        cells: dict[str, Any] = {
            "agent": escaped("".join(char if char.isprintable() else " " for char in row.label)),
            "fp": fp_text(row.fp),
            "trials": f"{row.trials:,}",
            "mean": best.format(mean) if row.best else tied.format(mean) if row.tied_with_best else mean,
            "95% interval": "-" if math.isnan(row.se) else number(f"{row.low:.1f} to {row.high:.1f}"),
        }
        cells |= {"errors": f"{row.errors:,}"} if summary["errors"].any() else {}
        if summary["ms_per_decision"].notna().any():
            cells["ms a decision"] = "-" if math.isnan(row.ms_per_decision) else f"{row.ms_per_decision:.3g}"
        yield from [list(map(escaped, cells))] if i == 0 else []
        yield list(cells.values())
