"""This checkout against an earlier commit, as whole processes that take turns. Needs git, and Linux or macOS.

Each side has caches of its own. A ratio is the median over the pairs of runs, and is above 1 where the
checkout is better. The last column says in how many trials the two sides' scores differ.
"""

from __future__ import annotations

import argparse
import compileall
import csv
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from main_job import measure

PACKAGES = ["wumpus", "belief", "planners", "experiments"]
FILES = ["pyproject.toml", "Makefile", "README.md"]
ROOT = Path(__file__).parents[1]
RESULTS = "results.csv"

BELIEF = """
from belief import WumpusBelief
from wumpus import Action, Percept, Rules
belief = WumpusBelief(Rules(fp=0.8))
belief.observe(Percept())
belief.update(Action.GO_FORWARD, Percept(breeze=True))
print(belief.p_agent((2, 1)), belief.p_pit((2, 2)))
"""

# The three calls that pomdp-py makes for each step of a simulation.
MODEL = """
import random
from wumpus import Action, Model, Rules, World
rng, model = random.Random(0), Model(Rules(fp=0.8))
starts = [model.start(World.random(model.rules, seed)) for seed in range(5000)]
state = starts[0]
for action in rng.choices([Action.GO_FORWARD] * 3 + list(model.rules.actions[:5]), k=600_000):
    after = model.successor(state, action, rng.random())
    model.observation(after), model.reward(state, action, after)
    state = rng.choice(starts) if after.outcome else after
"""

Command = list[str]


class Case(NamedTuple):
    """Commands to time, one pair of runs for each."""

    runs: Sequence[Command]
    warm_up: Sequence[Command] = ()
    is_cold: bool = False  # whether it begins with empty caches


def run(flags: str, seed: int = 0) -> Command:
    return [sys.executable, "-m", "experiments.run", "--out", RESULTS, "--seed", str(seed), *flags.split()]


def warm(flags: str, trials: int, n_runs: int) -> Case:
    """Return the case of a job whose kernels and tables are ready. Each run has another seed."""
    runs = [run(f"{flags} --trials {trials}", seed) for seed in range(1, n_runs + 1)]
    return Case(runs, warm_up=[run(f"{flags} --trials 100")])


MAIN_JOB = run("--fp 0.8 --trials 10000")
GRADE = [sys.executable, "command.py", "grade", RESULTS]

CASES = {
    "demo": Case([["make", "demo", "VENV=.venv"]], is_cold=True),
    "first-belief": Case([[sys.executable, "-c", BELIEF]], is_cold=True),
    "first-5x5": Case([run("--size 5 --fp 0.8 --trials 10")], is_cold=True),
    "first-main": Case([MAIN_JOB], is_cold=True),
    "main": warm("--fp 0.8", 10_000, n_runs=9),
    "100k": warm("--fp 0.8", 100_000, n_runs=3),
    "new-fp": Case([run(f"--fp {fp} --trials 10000") for fp in ("0.9", "0.6", "1/3")], [MAIN_JOB]),
    "mra": warm("--agent mra --fp 0.8", 10_000, n_runs=5),
    "5x5": warm("--size 5 --fp 0.8", 3000, n_runs=3),
    "uci": warm("--rules uci", 3000, n_runs=3),
    "model": Case([[sys.executable, "-c", MODEL]] * 3, [[sys.executable, "-c", MODEL]]),
    "grade": Case([GRADE], [run("--fp 0.8 --trials 10"), GRADE, MAIN_JOB]),
}


def install(commit: str | None, folder: Path) -> None:
    """Copy the packages of a commit, or of the checkout as it is, with bytecode as pip leaves it."""
    folder.mkdir(parents=True, exist_ok=True)
    for package in PACKAGES:
        shutil.rmtree(folder / package, ignore_errors=True)
    if commit:
        archive = subprocess.check_output(["git", "archive", commit, *FILES, *PACKAGES], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    else:
        for name in FILES:
            shutil.copy(ROOT / name, folder)
        for package in PACKAGES:
            shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    (module,) = re.findall(r'wumpus = "(.*):main"', (folder / "pyproject.toml").read_text())
    (folder / "command.py").write_text(f"from {module} import main\nraise SystemExit(main())\n")
    for package in PACKAGES:
        compileall.compile_dir(folder / package, quiet=1)


def scores_in(folder: Path) -> list[str]:
    with (folder / RESULTS).open(encoding="utf-8") as file:
        return [row["score"] for row in csv.DictReader(file)]


def compare(name: str, case: Case, sides: Sequence[Path]) -> None:
    """Run a case on both sides by turns, and print its row."""
    for side in sides:
        if case.is_cold:
            for made in "tables", "kernels", ".venv":
                shutil.rmtree(side / made, ignore_errors=True)
        for command in case.warm_up:
            measure(command, side)

    pairs = []
    differences: list[bool] = []
    for command in case.runs:
        pairs.append([measure(command, side) for side in sides])
        if "--out" in command:
            differences += [a != b for a, b in zip(*map(scores_in, sides), strict=True)]

    row = f"{name:13}{len(pairs):5}"
    for figure, digits in ("seconds", 2), ("cpu_seconds", 2), ("megabytes", 0):
        before, after = ([getattr(pair[side], figure) for pair in pairs] for side in (0, 1))
        ratio = statistics.median(a / b for a, b in zip(before, after, strict=True))
        row += f"{statistics.median(before):10.{digits}f}{statistics.median(after):7.{digits}f}{ratio:6.2f}"
    if differences:
        row += f"   {sum(differences):,} of {len(differences):,}"
    print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), help="run only these cases")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the caches here, for the next time")
    args = parser.parse_args()
    print(f"{'':18}{'median seconds':>23}{'processor seconds':>23}{'peak MB':>23}")
    print(f"{'':13}{'pairs':>5}" + f"{args.commit[:9]:>10}{'now':>7}{'ratio':>6}" * 3 + "   other scores")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        sides = folder / "speedup-before", folder / "speedup-after"
        install(args.commit, sides[0])
        install(None, sides[1])
        for name, case in CASES.items():
            if name in args.only:
                compare(name, case, sides)


if __name__ == "__main__":
    main()
