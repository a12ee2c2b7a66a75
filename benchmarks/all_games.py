"""uba against mra, pomcp and an upper bound, under many rules. The figures in docs/reference/scores.md.

No setting of uba's was chosen on these games or on the default seed: `--tuning` plays the ones that served
for that.
"""

from __future__ import annotations

import argparse
import logging
from math import ceil, hypot
from typing import NamedTuple

from experiments import compare, expected_score, run_trials
from planners import upper_bound
from wumpus import Rules
from wumpus.support.progress import no_progress

classic, named = Rules.classic, Rules.named


class Row(NamedTuple):
    rules: Rules
    paths: int = 8000  # of the percept tree
    trials: int = 1000  # on the same worlds for uba and mra. pomcp plays the first POMCP_TRIALS.
    hide_fp: bool = False


POMCP_TRIALS = 200

GAMES = {
    "standard, fp 0.8": Row(Rules(0.8)),
    "standard, random start": Row(Rules(random_start=True)),
    "standard, random start, fp 0.8": Row(Rules(0.8, random_start=True)),
    "standard, random start, fp 1/3": Row(Rules(1 / 3, random_start=True), 3000),
    "standard 5x5, fp 0.8": Row(Rules(0.8, 5)),
    "standard 5x5, fp 0.8, not told": Row(Rules(0.8, 5), 4000, hide_fp=True),
    "standard 6x6": Row(Rules(size=6)),
    "standard 6x6, fp 0.8": Row(Rules(0.8, 6), 4000),
    "standard 8x8, fp 0.8": Row(Rules(0.8, 8), 4000),
    "standard 10x10": Row(Rules(size=10), 3000),
    "standard 10x10, fp 0.8": Row(Rules(0.8, 10), 3000),
    "standard, least score -20": Row(Rules(least_score=-20)),
    "standard 6x6, 3 wumpuses, 3 arrows": Row(Rules(size=6).replace(wumpuses=3, arrows=3)),
    "standard 5x5, a step -20, a death -200": Row(Rules(size=5, rewards={"step": -20, "death": -200})),
    "standard, fp 0.9, free turns, a kill 300": Row(Rules(0.9, rewards={"turn": 0, "kill": 300}), 4000),
    "classic": Row(classic(), trials=10_000),
    "classic, fp 0.8": Row(classic(4, 0.8)),
    "classic, random start": Row(classic(random_start=True), 4000),
    "classic 5x5": Row(classic(5), trials=20_000),
    "classic 7x7": Row(classic(7), trials=10_000),
    "classic 10x10": Row(classic(10), 4000, 5000),
    "classic 6x6, 2 golds, pits 0.1": Row(classic(6, pit_probability=0.1).replace(golds=2), 4000, 2000),
    "`uci`": Row(named("uci"), trials=10_000),
    "`holder`": Row(named("holder"), trials=10_000),
    "`aima`": Row(named("aima"), trials=10_000),
    "`hcmus`, from (5, 5)": Row(named("hcmus", start=(5, 5)), 1000, 500),
    "`toronto`": Row(named("toronto"), trials=4000),
}

TUNING = {
    "standard 5x5": Row(Rules(size=5)),
    "standard 7x7": Row(Rules(size=7)),
    "standard 5x5, fp 0.7": Row(Rules(0.7, 5)),
    "standard 5x5, fp 0.4": Row(Rules(0.4, 5)),
    "standard 6x5, fp 0.85": Row(Rules(0.85, (6, 5))),
    "standard, random start, fp 0.75": Row(Rules(0.75, random_start=True)),
    "standard, random start, fp 0.4": Row(Rules(0.4, random_start=True)),
    "standard 5x4, random start": Row(Rules(size=(5, 4), random_start=True)),
    "standard 5x5, 2 wumpuses, 2 arrows": Row(Rules(size=5).replace(wumpuses=2, arrows=2)),
    "classic 6x6": Row(classic(6), trials=10_000),
    "classic 8x8, pits 0.04": Row(classic(8, pit_probability=0.04)),
    "classic, fp 0.9": Row(classic(4, 0.9)),
    "classic 5x5, fp 0.7": Row(classic(5, 0.7)),
    "classic 4x3, random start": Row(classic((4, 3), random_start=True)),
    "classic 5x5, 3 golds, pits 0.1": Row(classic(5, pit_probability=0.1).replace(golds=3)),
    "`hcmus` 7x7, from (3, 4)": Row(named("hcmus", size=7, start=(3, 4))),
    "`toronto` 5x4": Row(named("toronto", size=(5, 4))),
}


def cells(row: Row, share: float, seed: int, seconds: float) -> list[str]:
    rules, paths, trials = row.rules, ceil(row.paths * share), ceil(row.trials * share)
    how = {"seed": seed, "hide_fp": row.hide_fp, "progress": no_progress}
    uba, mra = (expected_score(agent, rules, paths, **how) for agent in ("uba", "mra"))
    played, few = run_trials("uba", rules, trials, **how), min(trials, POMCP_TRIALS)
    over_mra = compare(played, run_trials("mra", rules, trials, **how)).iloc[0]
    over_pomcp = compare(played[:few], run_trials("pomcp", rules, few, **how)).iloc[0]
    # Where the two agents mostly agree, paired trials have less noise than the two trees.
    gain = min((hypot(uba.se, mra.se), uba.mean - mra.mean), (over_mra["se"], over_mra["difference"]))
    moves = played["actions"].str.rstrip("N").str.len()
    return [
        f"{uba.mean:.1f} ({uba.se:.1f})",
        f"{mra.mean:.1f} ({mra.se:.1f})",
        f"{gain[1]:+.1f} ({gain[0]:.1f})",
        f"{over_pomcp['difference']:+.0f} ({over_pomcp['se']:.0f})",
        f"{ceil(upper_bound(rules, seconds, progress=no_progress) * 10) / 10:.1f}",
        f"{moves.max()}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="play only the games with this in their name")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--share", type=float, default=1.0, help="of the usual paths and trials")
    parser.add_argument("--seconds", type=float, default=5.0, help="for each bound")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print("| game | `uba` | `mra` | gain on `mra` | gain on `pomcp` | upper bound | most steps |")
    print("|---" * 7 + "|")
    for name, row in (TUNING if args.tuning else GAMES).items():
        if args.only in name:
            print("|", " | ".join([name, *cells(row, args.share, args.seed, args.seconds)]), "|", flush=True)


if __name__ == "__main__":
    main()
