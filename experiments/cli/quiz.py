"""The cells of the quiz's tables."""

import math
from typing import Any


def _score_cells(row: dict[str, Any]) -> dict[str, str]:
    def figure(name: str, form: str) -> str:
        value, low, high = (row[name + end] for end in ("", "_low", "_high"))
        return (
            "-"
            if math.isnan(value)
            else f"{value:{form}}" + f" ({low:{form}} to {high:{form}})" * (not math.isnan(low))
        )

    counts = {name: f"{row[name]:,}" for name in ("right", "wrong", "unreadable", "fault", "missing")}
    names = {"questions": row["group"], "model": _printable(row["model"]), "chance": f"{row['chance']:.0%}"}
    figures = {"Brier": figure("brier", ".2f"), "calibration error": figure("calibration_error", ".2f")}
    return (
        names
        | {"accuracy": figure("accuracy", ".0%")}
        | counts
        | figures
        | {"regret": figure("regret", ".0f")}
    )


def _comparison_cells(row: dict[str, Any]) -> dict[str, str]:
    gap = f"{row['difference']:+.1%} ({row['low']:+.1%} to {row['high']:+.1%})"
    cells = {"A": _printable(row["a"]), "B": _printable(row["b"]), "accuracy, A - B": gap}
    return cells | {"p, by Holm": f"{row['p_holm']:.2g}", "questions": f"{row['questions']:,} paired"}


def _printable(name: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in name)
