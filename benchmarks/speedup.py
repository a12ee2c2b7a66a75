"""This checkout against an earlier commit, as whole processes that take turns. Needs git, and Linux or macOS.

Each side has its own empty caches. The cases run in order, so a first use comes after those above it.
"""

from __future__ import annotations

import argparse
import compileall
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from main_job import measure

PACKAGES = ["wumpus", "belief", "planners", "experiments"]
ROOT = Path(__file__).parents[1]

BELIEF = """
from belief import WumpusBelief
from wumpus import Action, Percept, Rules
belief = WumpusBelief(Rules(fp=0.8))
belief.observe(Percept())
belief.update(Action.GO_FORWARD, Percept(breeze=True))
print(belief.p_agent((2, 1)), belief.p_pit((2, 2)))
"""


def run(flags: str) -> list[str]:
    return ["-m", "experiments.run", "--out", "results.csv", *flags.split()]


def main_job(seed: int, agent: str = "uba", fp: str = "0.8") -> list[str]:
    return run(f"--agent {agent} --fp {fp} --trials 10000 --seed {seed}")


GRADE = ["command.py", "grade", "results.csv"]

# None empties the caches. A case with no name is not timed.
CASES: list[tuple[str, list[list[str]]] | None] = [
    ("the very first main job", [main_job(0)]),
    None,
    ("the first use of the belief", [["-c", BELIEF]]),
    ("then the main job", [main_job(0)]),
    ("then ten classic games", [run("--agent uba --rules classic --trials 10 --seed 0")]),
    ("then two games on 10x10", [run("--agent uba --size 10 --trials 2 --seed 0")]),
    ("the main job, warm", [main_job(seed) for seed in range(1, 8)]),
    ("", [run("--agent uba --fp 0.8 --trials 10"), GRADE, main_job(1)]),
    ("grade of the main job", [GRADE]),
    ("", [run("--agent mra --fp 0.8 --trials 10")]),
    ("mra at fp 0.8", [main_job(seed, "mra") for seed in range(1, 4)]),
    ("a new fp", [main_job(1, fp=fp) for fp in ("0.9", "0.6", "1/3")]),
]


def install(commit: str | None, folder: Path) -> None:
    """The packages of a commit, or of the checkout as it is, with bytecode as pip leaves it."""
    folder.mkdir()
    if commit:
        archive = subprocess.check_output(["git", "archive", commit, "pyproject.toml", *PACKAGES], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    else:
        shutil.copy(ROOT / "pyproject.toml", folder)
        for package in PACKAGES:
            shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    (module,) = re.findall(r'wumpus = "(.*):main"', (folder / "pyproject.toml").read_text())
    (folder / "command.py").write_text(f"from {module} import main\nraise SystemExit(main())\n")
    compileall.compile_dir(folder, quiet=1)


def show(name: str, before: float, after: float, ratio: float) -> None:
    print(f"{name:36}{before:9.2f}{after:9.2f}{ratio:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    commit = parser.parse_args().commit
    print(f"{'median seconds, or MB':36}{commit:>9}{'now':>9}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        sides = Path(scratch, "before"), Path(scratch, "after")
        install(commit, sides[0])
        install(None, sides[1])
        for case in CASES:
            if case is None:
                for cache in [side / name for side in sides for name in ("tables", "kernels")]:
                    shutil.rmtree(cache)
                continue
            name, commands = case
            pairs = [[measure(command, side) for side in sides] for command in commands]
            if not name:
                continue
            labels = [name, "  its peak memory"] if name.endswith("warm") else [name]
            for figure, label in enumerate(labels):
                before, after = ([pair[side][figure] for pair in pairs] for side in (0, 1))
                ratio = statistics.median(a / b for a, b in zip(before, after, strict=True))
                show(label, statistics.median(before), statistics.median(after), ratio)
        newest = (max((side / "tables").iterdir(), key=lambda path: path.stat().st_mtime) for side in sides)
        before_mb, after_mb = (path.stat().st_size / 1e6 for path in newest)
        show("  its table on disk", before_mb, after_mb, before_mb / after_mb)


if __name__ == "__main__":
    main()
