"""A table for a paper: a row for each configuration, with the best marked and those that tie with it.

`summarize` finds the figures. They are then written as CSV, Markdown or LaTeX, in each of which a user's
names stay text.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from experiments.analysis.comparison import against_the_best
from experiments.analysis.formats import Cells, cells, grid
from experiments.analysis.groups import Group, by_configuration
from experiments.analysis.statistics import SIGNIFICANCE, holm
from experiments.results.csv_table import escape_formula
from wumpus.support.text import printable

_FIGURES = ("label", "agent", "fp", "trials", "mean", "se", "low", "high", "errors")


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """Summarise a result table, with a row for each configuration.

    Args:
        table: Trials from `run_trials`, `run_sweep` or `load`.

    Returns:
        Each configuration's `label`, `agent`, `fp`, `trials`, `mean` with its `se` and its 95% interval from
        `low` to `high`, `errors` and `ms_per_decision`. `best` marks the highest mean in each game and at
        each fp. `p_holm` is from the others' tests against it, with Holm's correction; the test is `paired`
        where both played the same worlds. At 0.05 or more they are `tied_with_best`.

    Raises:
        ValueError: `table` is not a table with trials.
    """
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise ValueError("summarize takes a table with trials, from run_trials, run_sweep or load")
    return summary_of(by_configuration(table))


def summary_of(groups: Sequence[Group]) -> pd.DataFrame:
    """Return the table of `summarize`, for results that are already split by configuration."""
    rows = {}
    for group in groups:
        figures = group.summary()
        rows[id(group)] = {
            **{name: figures[name] for name in _FIGURES},
            "ms_per_decision": group.ms_per_decision().mean,
            "best": False,
            "tied_with_best": False,
            "p_holm": math.nan,
            "paired": False,
        }
    for best, rivals in against_the_best(groups):
        rows[id(best)]["best"] = True
        adjusted = holm(np.array([comparison["p_value"] for _, comparison in rivals]))
        for (rival, comparison), p_value in zip(rivals, adjusted.tolist(), strict=True):
            rows[id(rival)] |= {
                "p_holm": p_value,
                "tied_with_best": p_value >= SIGNIFICANCE,
                "paired": comparison["paired"],
            }
    return pd.DataFrame(rows.values())


def csv_table(summary: pd.DataFrame) -> str:
    """Return all of the summary's columns as CSV."""
    names = {name: summary[name].map(escape_formula) for name in ("label", "agent")}
    return summary.assign(**names).to_csv(index=False, lineterminator="\n", float_format="%.10g")


def markdown_table(summary: pd.DataFrame) -> str:
    """Return the summary as a Markdown table, with a note under it."""
    dagger = "\N{DAGGER}"
    rows = _rows(summary, best="**{}**", tied=f"{{}} {dagger}")
    for row in rows:
        row["agent"] = _markdown_text(row["agent"])
    return f"{grid(rows, n_names=1, style='pipe')}\n\n{_note(summary, dagger)}\n"


def latex_table(summary: pd.DataFrame) -> str:
    """Return the summary as a LaTeX tabular, which pdflatex compiles with no package but booktabs."""
    rows = _rows(summary, best=r"\textbf{{{}}}", tied=r"{}$^\dagger$")
    header = " & ".join(latex_text(heading) for heading in rows[0]) + r" \\"
    body = []
    for row in rows:
        name = latex_text(row["agent"])
        for heading in "mean", "95% interval":
            row[heading] = re.sub(r"-(?=\d)", "$-$", row[heading])
        body.append(" & ".join({**row, "agent": name}.values()) + r" \\")

    lines = [r"% It needs \usepackage{booktabs}.", f"% {_note(summary, 'Dagger')}"]
    if any(r"\unicodetext{" in line for line in body):
        lines += _UNICODE_TEXT_DEFINITION
    lines.append(rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}")
    lines += [r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


FORMATS = {"markdown": markdown_table, "latex": latex_table, "csv": csv_table}


def _rows(summary: pd.DataFrame, best: str, tied: str) -> list[Cells]:
    """Return each configuration's cells. `best` and `tied` are the templates that mark a mean."""
    headings = ["agent", "fp", "trials", "mean", "95% interval"]
    if summary["errors"].any():
        headings.append("errors")
    if summary["ms_per_decision"].notna().any():
        headings.append("ms a decision")
    rows = []
    for figures in summary.to_dict("records"):
        row = cells(figures, headings, decimals=1)
        if figures["best"]:
            row["mean"] = best.format(row["mean"])
        elif figures["tied_with_best"]:
            row["mean"] = tied.format(row["mean"])
        rows.append(row)
    return rows


def _note(summary: pd.DataFrame, dagger: str) -> str:
    is_paired = summary["paired"][summary["p_holm"].notna()].all()
    test = "paired" if is_paired else "paired (or for different worlds, Welch's)"
    return (
        "Bold: the best mean in its game. "
        f"{dagger}: a {test} test with Holm's correction cannot tell it from that, at 5%."
    )


# Names as text


def _markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|#~$]", r"\\\g<0>", printable(text, " "))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


_UNICODE_TEXT_DEFINITION = [
    "% Characters that pdflatex's own fonts lack are shown by their Unicode numbers.",
    r"% If your fonts have them, put \newcommand{\unicodetext}[2]{#1} in your preamble.",
    r"\providecommand{\unicodetext}[2]{$\langle$U+#2$\rangle$}%",
]

_LATEX_COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "`": "textasciigrave",
    "'": "textquotesingle",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "\N{LEFT SINGLE QUOTATION MARK}": "textquoteleft",
    "\N{RIGHT SINGLE QUOTATION MARK}": "textquoteright",
    "\N{LEFT DOUBLE QUOTATION MARK}": "textquotedblleft",
    "\N{RIGHT DOUBLE QUOTATION MARK}": "textquotedblright",
    "\N{EN DASH}": "textendash",
    "\N{EM DASH}": "textemdash",
    "\N{LATIN SMALL LETTER DOTLESS I}": "i",
    "ß": "ss",
    "æ": "ae",
    "Æ": "AE",
    "œ": "oe",
    "Œ": "OE",
    "ø": "o",
    "Ø": "O",
    "ł": "l",
    "Ł": "L",
}
_LATEX_CHARACTERS = {
    **{char: rf"\{command}{{}}" for char, command in _LATEX_COMMANDS.items()},
    **{char: rf"\{char}" for char in "&%$#_{}"},
    "[": "{[}",  # the \\ that ends the row above would take either of these for its argument
    "*": "{*}",
    '"': r"\texttt{\char34}",  # the roman font has only curly quotes
}
_LATEX_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING DOT BELOW}": "d",
    "\N{COMBINING CEDILLA}": "c",
}


def latex_text(text: str) -> str:
    r"""Return LaTeX that prints any text in the default fonts, so that different names look different.

    A run of characters that those fonts lack becomes `\unicodetext{韩梅}{97E9 6885}`.
    """
    pieces = []
    text = unicodedata.normalize("NFC", text)
    for is_lacking, characters in groupby(text, lambda char: _latex_character(char) is None):
        run = "".join(characters)
        if is_lacking:
            numbers = " ".join(f"{ord(char):04X}" for char in run)
            pieces.append(rf"\unicodetext{{{printable(run, '')}}}{{{numbers}}}")
        else:
            pieces += [str(_latex_character(char)) for char in run]
    return re.sub(r"([- ])(?=\1)", r"\1{}", "".join(pieces))  # TeX would merge two hyphens, or two spaces


def _latex_character(char: str) -> str | None:
    """Return LaTeX for one character, or None if the default fonts lack it."""
    if char in _LATEX_CHARACTERS:
        return _LATEX_CHARACTERS[char]
    if char.isascii():
        return char if char.isprintable() else None
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _LATEX_ACCENTS:
        accent = _LATEX_ACCENTS[accents[0]]
        if letter in "ij" and accent not in "cd":  # an accent above takes the place of the dot
            letter = rf"\{letter}"
        return rf"\{accent}{{{letter}}}"
    return None
