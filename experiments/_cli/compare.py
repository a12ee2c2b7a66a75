"""The compare command."""

from __future__ import annotations

import argparse
from pathlib import Path

import pandas as pd

import experiments
from experiments._cli.display import grid
from experiments._compare import comparison_cells


def compare(args: argparse.Namespace) -> None:
    table = experiments.compare(_side(args.a), _side(args.b))
    if args.json:
        print(table.to_json(orient="records", indent=2, double_precision=15))
    else:
        print(grid([comparison_cells(row) for row in table.itertuples()]))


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
