"""Time and peak memory of the command line, as whole processes. Needs Linux or macOS.

Tables and compiled kernels go to a temporary folder, so the first run is a true first run. No seed is given,
so every run plays trials that no run has played.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    """What a process took, with the children that it waited for. The memory is that of the largest."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: list[str], folder: Path) -> Cost:
    """Run a command in a folder that holds its caches, and return what it took."""
    caches = {"WUMPUS_CACHE_DIR": f"{folder}/tables", "NUMBA_CACHE_DIR": f"{folder}/kernels"}
    log = Path(folder, "log")
    began = time.perf_counter()
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | caches, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(log.read_text())
    seconds = time.perf_counter() - began
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6)


def main() -> None:
    job = "--agent uba --out results.csv --fp {} --trials {}".format
    cases = {
        "first run": [job(0.8, 10_000)],
        "warm": [job(0.8, 10_000)] * 5,
        "warm, one worker": [job(0.8, 10_000) + " --workers 1"] * 3,
        "1,000 trials": [job(0.8, 1000)] * 3,
        "100,000 trials": [job(0.8, 100_000)],
        "1,000,000 trials": [job(0.8, 1_000_000)],
        "a new fp": [job(fp, 10_000) for fp in ("0.9", "0.6", "1/3")],
        "3x3": [job(0.8, 10_000) + " --size 3"] * 3,
        "5x5, compiling": [job(0.8, 10) + " --size 5"],
        **{f"{n}x{n}, 200 trials": [job(0.8, 200) + f" --size {n}"] for n in (5, 6, 8)},
        "sra, 1,000": ["--agent sra --out results.csv"],
        "sra, 1,000,000": ["--agent sra --out results.csv --trials 1000000"] * 3,
        "--help": ["--help"] * 5,
    }
    print(f"{'':22}{'runs':>5}{'median s':>10}{'slowest s':>11}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for name, runs in cases.items():
            commands = ([sys.executable, "-m", "experiments.run", *flags.split()] for flags in runs)
            seconds, _, peaks = zip(*(measure(command, Path(folder)) for command in commands), strict=True)
            median = statistics.median(seconds)
            print(f"{name:22}{len(runs):5}{median:10.2f}{max(seconds):11.2f}{max(peaks):9.0f}", flush=True)


if __name__ == "__main__":
    main()
