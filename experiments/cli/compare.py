"""The compare command."""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments import load
from experiments.analysis.comparison import compare_groups, comparison_cells
from experiments.analysis.groups import Group, by_configuration, chosen_groups
from experiments.cli.display import grid


def compare(args: argparse.Namespace) -> None:
    sides = [_file_and_agent(args.a), _file_and_agent(args.b)]
    groups = {file: by_configuration(load(file)) for file in dict(sides)}
    table = compare_groups(*(_chosen(file, groups[file], agent) for file, agent in sides))
    if args.json:
        print(table.to_json(orient="records", indent=2, double_precision=15))
    else:
        print(grid([comparison_cells(row) for row in table.to_dict("records")]))


def _file_and_agent(spec: str) -> tuple[str, str]:
    """FILE, or FILE:AGENT. Either may have colons of its own."""
    ends = [len(spec), *(i for i, char in enumerate(spec) if char == ":")]
    end = next((end for end in ends if Path(spec[:end]).expanduser().is_file()), None)
    if end is None:
        raise ValueError(f"there is no result file {spec}")
    return spec[:end], spec[end + 1 :]


def _chosen(file: str, groups: list[Group], agent: str) -> list[Group]:
    if chosen := chosen_groups(groups, agent or None):
        return chosen
    labels = ", ".join(dict.fromkeys(group.label for group in groups))
    raise ValueError(f"{file} has no agent {agent!r}; it has {labels}")
