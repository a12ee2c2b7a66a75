"""The compare command."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import Any

import pandas as pd

import experiments
from experiments._cli.display import grid


def compare(args: argparse.Namespace) -> None:
    table = experiments.compare(_side(args.a), _side(args.b))
    if args.json:
        print(table.to_json(orient="records", indent=2, double_precision=15))
    else:
        print(grid([_cells(row) for row in table.itertuples()]))


def _side(spec: str) -> pd.DataFrame:
    """FILE, or FILE:AGENT. Either may have colons of its own."""
    ends = [len(spec), *(i for i, char in enumerate(spec) if char == ":")]
    end = next((end for end in ends if Path(spec[:end]).expanduser().is_file()), None)
    if end is None:
        raise ValueError(f"there is no result file {spec}")
    table, agent = experiments.load(spec[:end]), spec[end + 1 :]
    if agent and agent not in set(table["agent"]):
        raise ValueError(f"{spec[:end]} has no agent {agent!r}; it has {', '.join(table['agent'].unique())}")
    return table[table["agent"] == agent] if agent else table


def _cells(row: Any) -> dict[str, str]:
    fps = dict.fromkeys("-" if math.isnan(fp) else f"{fp:.4g}" for fp in (row.fp_a, row.fp_b))
    return {
        "A": row.a,
        "B": row.b,
        "fp": " / ".join(fps),
        "mean A": f"{row.mean_a:.2f}",
        "mean B": f"{row.mean_b:.2f}",
        "A - B": f"{row.difference:+.2f}",
        "95% interval": f"{row.low:.2f} to {row.high:.2f}",
        "p": f"{row.p_value:.2g}",
        "trials": f"{row.n_a:,} paired" if row.paired else f"{row.n_a:,} and {row.n_b:,} unpaired",
    }
