"""How each figure is written in a table, and tables as plain text.

`FORMATS` has a template for each column heading, over the names that figures have in JSON. `cells` fills in
the templates for one row, and `grid` or `side_by_side` lays the rows out.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from string import Formatter
from typing import Any

from tabulate import tabulate

MISSING = "-"

FORMATS = {
    # Trials
    "agent": "{label}",
    "fp": "{fp}",
    "trials": "{trials:,}",
    "mean": "{mean:.{decimals}f}",
    "95% interval": "{low:.{decimals}f} to {high:.{decimals}f}",
    "se": "{se:.{decimals}f}",
    "sd": "{sd:.{decimals}f}",
    "min": "{min:.10g}",
    "q1": "{q1:.10g}",
    "median": "{median:.10g}",
    "q3": "{q3:.10g}",
    "max": "{max:.10g}",
    "mode": "{mode:.10g}",
    "gold rate": "{gold_rate:.2%}",
    "death rate": "{death_rate:.2%}",
    "gold": "{gold_rate:.1%}",
    "death": "{death_rate:.1%}",
    "errors": "{errors:,}",
    "fp right": "{estimate_accuracy:.1%}",
    "confident": "{confident_rate:.1%}",
    "then right": "{confident_accuracy:.1%}",
    "ms a decision": "{ms_per_decision:.3g}",
    "time": "{seconds:.2f} s",
    "seed": "{seed}",
    # Comparisons
    "A": "{a}",
    "B": "{b}",
    "mean A": "{mean_a:.{decimals}f}",
    "mean B": "{mean_b:.{decimals}f}",
    "A - B": "{difference:+.{decimals}f}",
    "p": "{p_value:.2g}",
    "p, by Holm": "{p_holm:.2g}",
    # Graded decisions
    "mean score": "{mean:.1f}",
    "regret a trial": "{regret:.1f}",
    "decisions": "{decisions:,}",
    "with regret": "{mistakes:,}",
    "steps into certain death": "{certain_death:,}",
    "gold left lying": "{gold_left:,}",
    "wasted arrows": "{wasted_arrow:,}",
    "steps in loops": "{loop:,}",
    "forecasts": "{forecasts:,}",
    "Brier score": "{brier:.4f}",
    # A class
    "rank": "{rank}",
    "student": "{student}",
    "gap to uba": "{gap_to_uba:+.{decimals}f}",
    "could be": "{best_rank} to {worst_rank}",
    # The quiz
    "questions": "{group}",
    "model": "{model}",
    "chance": "{chance:.0%}",
    "accuracy": "{accuracy:.0%}",
    "right": "{right:,}",
    "wrong": "{wrong:,}",
    "unreadable": "{unreadable:,}",
    "fault": "{fault:,}",
    "missing": "{missing:,}",
    "Brier": "{brier:.2f}",
    "calibration error": "{calibration_error:.2f}",
    "regret": "{regret:.0f}",
    "accuracy, A - B": "{difference:+.1%}",
}

# What follows a figure in brackets, where it is known.
_UNCERTAINTIES = {
    "mean score": "se {se:.1f}",
    "regret a trial": "se {regret_se:.1f}",
    "accuracy": "{accuracy_low:.0%} to {accuracy_high:.0%}",
    "Brier": "{brier_low:.2f} to {brier_high:.2f}",
    "calibration error": "{calibration_error_low:.2f} to {calibration_error_high:.2f}",
    "regret": "{regret_low:.0f} to {regret_high:.0f}",
    "accuracy, A - B": "{low:+.1%} to {high:+.1%}",
}

Cells = dict[str, str]  # by heading


def cells(figures: Mapping[str, Any], headings: Iterable[str], decimals: int = 2) -> Cells:
    """Return the figures as text under these headings. Scores get `decimals` places; None and NaN are "-"."""
    values = {**figures, "decimals": decimals}
    if values.get("fp") is not None:
        values["fp"] = fp_text(values["fp"])
    row = {}
    for heading in headings:
        row[heading] = _filled(FORMATS[heading], values) or MISSING
        if heading in _UNCERTAINTIES and (uncertainty := _filled(_UNCERTAINTIES[heading], values)):
            row[heading] += f" ({uncertainty})"
    return row


def _filled(template: str, values: Mapping[str, Any]) -> str | None:
    """Return the template filled in, or None if a value that it needs is None or NaN."""
    needed = [values[name] for _, name, _, _ in Formatter().parse(template) if name]
    if any(value is None or (isinstance(value, float) and math.isnan(value)) for value in needed):
        return None
    return template.format_map(values)


def fp_text(fp: float) -> str:
    """Return fp to four digits, or to as many as show that it is not quite 1."""
    if math.isnan(fp):
        return MISSING
    if fp != 1 and round(fp, 4) == 1:
        return repr(float(fp))
    return f"{fp:.4g}"


def grid(rows: Sequence[Cells], n_names: int = 2, style: str = "plain") -> str:
    """Return the rows under their headings, in one of tabulate's styles.

    The first `n_names` columns are set to the left, and the others, which hold numbers, to the right.
    """
    headings = _headings(rows)
    lines = [[row.get(heading, MISSING) for heading in headings] for row in rows]
    if style == "plain":  # as a header, each heading would be padded with two more spaces
        return _aligned([headings, *lines], n_names)
    return _aligned(lines, n_names, style, headings)


def side_by_side(columns: Sequence[Cells]) -> str:
    """Return a table with a line for each heading, and a column for each set of cells."""
    lines = [
        [heading, *(column.get(heading, MISSING) for column in columns)] for heading in _headings(columns)
    ]
    return _aligned(lines, n_names=1)


def _headings(rows: Sequence[Cells]) -> list[str]:
    return list(dict.fromkeys(heading for row in rows for heading in row))


def _aligned(lines: list[list[str]], n_names: int, style: str = "plain", header: Sequence[str] = ()) -> str:
    sides = ["left" if i < n_names else "right" for i in range(len(lines[0]))]
    return tabulate(lines, header, style, colalign=sides, disable_numparse=True)
