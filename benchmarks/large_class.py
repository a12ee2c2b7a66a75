"""How long `wumpus mark` takes for a class in UC Irvine's protocol, as a whole process."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# It explores depth first where it senses no danger. Each student takes risks at a rate of their own.
STUDENT = """
import random
from Agent import Agent

A, STRIDES = Agent.Action, [(1, 0), (0, 1), (-1, 0), (0, -1)]

class MyAI(Agent):
    def __init__(self):
        self.path, self.seen, self.heading, self.plan, self.done = [(1, 1)], {(1, 1)}, 0, [], False

    def getAction(self, stench, breeze, glitter, bump, scream):
        print(stench, breeze, glitter)
        if bump:
            self.path.pop()
        if glitter:
            self.done = True
            return A.GRAB
        if not self.plan:
            x, y = self.path[-1]
            new = [(x + dx, y + dy) for dx, dy in STRIDES if min(x + dx, y + dy) > 0]
            new = [square for square in new if square not in self.seen]
            if new and not self.done and (not (stench or breeze) or random.random() < DARING):
                self.path.append(new[0])
                self.seen.add(new[0])
            elif len(self.path) > 1:
                self.path.pop()
            else:
                return A.CLIMB
            way = STRIDES.index((self.path[-1][0] - x, self.path[-1][1] - y))
            turns, self.heading = (way - self.heading) % 4, way
            self.plan = [A.FORWARD] + ([A.TURN_RIGHT] if turns == 3 else [A.TURN_LEFT] * turns)
        return self.plan.pop()
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--worlds", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for n in range(args.students):
            path = Path(folder, "class", f"student{n}", "src")
            path.mkdir(parents=True)
            (path / "MyAI.py").write_text(f"DARING = {0.3 * n / args.students}\n{STUDENT}")
        flags = ["mark", "class", "--rules", "uci", "--trials", str(args.worlds), "--seed", "2026"]
        began = time.perf_counter()
        command = [sys.executable, "-c", "from experiments.cli import main; raise SystemExit(main())", *flags]
        ranking = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
        print(*ranking.splitlines()[:3], sep="\n")
        print(f"{args.students} students on {args.worlds:,} worlds: {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
