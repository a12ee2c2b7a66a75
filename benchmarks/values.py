"""Whether uba's values, hints and regrets are true, and how long they take. The figures in scores.md.

start     the value at the start against uba's score, in every game of all_games.py
regret    uba's own regret, and another agent's against its gap to uba
hints     whether following the hints ends the game
highest   whether taking the action with the highest value does
time      the processor time of a hint and of a review on 7x7
network   the error of the value network's estimates, against play-outs
"""

from __future__ import annotations

import argparse
import logging
import time
from collections.abc import Callable
from math import hypot, sqrt

import numpy as np
from all_games import GAMES

from experiments import compare, expected_score, run_trials, trial_game
from experiments.analysis.groups import by_configuration
from experiments.analysis.statistics import mean_with_interval
from experiments.decisions.grading import grade_report
from experiments.decisions.judge import Judge
from experiments.decisions.replay import recording_in
from experiments.interactive.session import PlaySession
from planners import make_agent
from planners.values import Position, Sampling, network_error
from wumpus import Action, Rules
from wumpus.support.progress import no_progress

classic = Rules.classic

# Each game with the agent that is compared with uba, and a number of trials.
REGRET_GAMES = {
    "standard, fp 0.8": (Rules(0.8), "mra", 1000),
    "standard, fp 1/3": (Rules(1 / 3), "mra", 1000),
    "standard 5x5, fp 0.8": (Rules(0.8, 5), "mra", 400),
    "standard 6x6": (Rules(size=6), "mra", 400),
    "classic 5x5, fp 0.9": (classic(5, 0.9), "mra", 200),
    "standard, sensor noise 0.05": (Rules(sensor_noise=0.05), "sra", 30),
}
ADVICE_GAMES = {
    "standard, fp 0.8": (Rules(0.8), 200),
    "classic 7x7, pits 0.1": (classic(7, pit_probability=0.1), 24),
    "classic 5x5, fp 0.9": (classic(5, 0.9), 24),
}
MAX_ADVISED_STEPS = 300  # by then the advice must be going round in circles
N_RANDOM_STEPS = 8
TIMED_GAMES = {
    "classic 7x7": classic(7),
    "classic 7x7, pits 0.1": classic(7, pit_probability=0.1),
    "standard 7x7": Rules(size=7),
    "standard 7x7, fp 0.8": Rules(0.8, 7),
}
NETWORK_GAMES = {
    "fp 0.1": (Rules(0.1), False),
    "fp 0.25": (Rules(0.25), False),
    "fp 1/3": (Rules(1 / 3), False),
    "fp 0.6": (Rules(0.6), False),
    "fp 0.8": (Rules(0.8), False),
    "fp 0.95": (Rules(0.95), False),
    "fp 0.8, not told": (Rules(0.8), True),
    "fp 1, random start": (Rules(random_start=True), False),
    "fp 0.8, random start": (Rules(0.8, random_start=True), False),
    "fp 1/3, random start": (Rules(1 / 3, random_start=True), False),
}


def start(name: str, args: argparse.Namespace) -> list[str]:
    """The value of NO_OP before the first percept: that of the whole game, with one step fewer."""
    row = GAMES[name]
    prior = Judge(no_progress).prior(row.rules, row.hide_fp)
    planner = make_agent("uba", prior.rules).planner
    values = planner.action_values(prior, args.paths)
    value = values[Action.NO_OP] - row.rules.rewards.no_op
    found = f"{value:.1f} ({values.errors[Action.NO_OP]:.1f})"
    if not args.share:
        return [found, "", ""]
    # A value averages over all that is hidden from the agent, so the score must too.
    games = [row.rules]
    if row.hide_fp:
        games = [row.rules.replace(fp=fp) for fp in prior.fp_candidates]
    if row.rules.hide_size:
        games = [rules.replace(size=None) for rules in games]
    paths = round(row.paths * args.share / len(games))
    scores = [
        expected_score("uba", rules, paths, args.seed, hide_fp=row.hide_fp, progress=no_progress)
        for rules in games
    ]
    mean = sum(score.mean for score in scores) / len(scores)
    se = hypot(*(score.se for score in scores)) / len(scores)
    return [found, f"{mean:.1f} ({se:.1f})", f"{value / mean - 1:+.1%}"]


def regret(name: str, args: argparse.Namespace) -> list[str]:
    rules, other, trials = REGRET_GAMES[name]
    trials = round(trials * args.share)
    cells = [f"`{other}`"]
    for agent in "uba", other:
        (group,) = by_configuration(run_trials(agent, rules, trials, args.seed, progress=no_progress))
        began = time.process_time()
        report = grade_report(group, 0, args.paths or 2, no_progress)
        cells.append(f"{report['regret']:.1f} ({report['regret_se']:.1f})")
    seconds = (time.process_time() - began) / trials
    # The gap comes from more games than are graded, since scores are far noisier than regrets.
    played = [
        run_trials(agent, rules, 30 * trials, args.seed + 1, progress=no_progress) for agent in ("uba", other)
    ]
    gap = compare(*played).iloc[0]
    return [*cells, f"{gap['difference']:.1f} ({gap['se']:.1f})", f"{seconds:.2g}"]


def hints(name: str, args: argparse.Namespace) -> list[str]:
    return _following(lambda session: next(iter(session.advice(no_progress))), name, args)


def highest(name: str, args: argparse.Namespace) -> list[str]:
    rules, _ = ADVICE_GAMES[name]
    planner = make_agent("uba", rules).planner

    def choose(session: PlaySession) -> Action:
        values = planner.action_values(session.belief, args.paths)
        return max(values, key=values.__getitem__)

    return _following(choose, name, args)


def _following(choose: Callable[[PlaySession], Action], name: str, args: argparse.Namespace) -> list[str]:
    """Follow some advice to the end of each game. Every other game begins with some random steps."""
    rules, trials = ADVICE_GAMES[name]
    games = []
    moves = []
    for trial in range(round(trials * args.share)):
        session = PlaySession(trial_game(rules, args.seed, trial))
        if trial % 2:
            _wander(session, np.random.default_rng([args.seed, trial]))
        last_move = 0  # waiting until the end is how a game with no CLIMB is given up
        while not session.over and session.game.steps < MAX_ADVISED_STEPS:
            action = choose(session)
            session.act(action)
            if action != Action.NO_OP:
                last_move = session.game.steps
        games.append(session.game)
        moves.append(last_move)
    n_ended = sum(game.outcome is not None for game in games)
    score = mean_with_interval(np.array([game.score for game in games], float))
    return [f"{n_ended} of {len(games)}", f"{max(moves)}", f"{score.mean:.0f} ({score.se:.0f})"]


def _wander(session: PlaySession, rng: np.random.Generator) -> None:
    """Turn and move at random, but take no risk."""
    choices = [Action.GO_FORWARD, Action.GO_FORWARD, Action.TURN_LEFT, Action.TURN_RIGHT]
    for action in map(Action, rng.choice(choices, N_RANDOM_STEPS)):
        if not session.belief.p_death(action):
            session.act(action)


def timing(name: str, args: argparse.Namespace) -> list[str]:
    """Hints and reviews in mra's games. A review gets a new session, so that it reuses nothing."""
    hint_times = []
    reviews = []
    trials = run_trials("mra", TIMED_GAMES[name], 1 + round(6 * args.share), args.seed, progress=no_progress)
    for row in trials.to_dict("records"):
        hinted, reviewed = (PlaySession(recording_in(row).game) for _ in range(2))
        for action in recording_in(row).actions[: len(row["actions"])]:
            hint_times.append(_seconds(hinted.advice) if hinted.game.steps % 5 == 0 else np.nan)
            hinted.act(action)
            reviewed.act(action)
        reviews.append(_seconds(reviewed.review))
    del hint_times[0], reviews[0]  # which load the kernels
    return [f"{figure(times):.2f}" for times in (hint_times, reviews) for figure in (np.nanmean, np.nanmax)]


def _seconds(task: Callable[..., object]) -> float:
    began = time.process_time()
    task(no_progress)
    return time.process_time() - began


def network(name: str, args: argparse.Namespace) -> list[str]:
    """The estimates of the beliefs that mra reaches, wherever they are shown with `network_error`."""
    rules, hide_fp = NETWORK_GAMES[name]
    judge = Judge(no_progress)
    prior = judge.prior(rules, hide_fp)
    evaluator = judge.evaluator(prior)
    beliefs = [
        belief
        for row in run_trials("mra", rules, 200, args.seed, progress=no_progress).to_dict("records")
        for belief, _ in recording_in(row).decisions(prior.copy())
        if evaluator.policy.error(belief)
    ]
    errors = []
    noise = []
    for i in np.random.default_rng(args.seed).choice(len(beliefs), round(100 * args.share)).tolist():
        truth = evaluator.value(Position(beliefs[i]), None, Sampling(args.paths or 8, i, uses_network=False))
        errors.append(evaluator.policy.estimate(beliefs[i]) - truth.mean)
        noise.append(truth.se**2)
    bias = mean_with_interval(np.array(errors))
    error = sqrt(max(np.mean(np.square(errors)) - np.mean(noise), 0))
    return [f"{bias.mean:+.1f} ({bias.se:.1f})", f"{error:.0f}", f"{network_error(prior.rules):.0f}"]


TABLES = {
    "start": (start, GAMES, ["value at the start", "`uba`'s score", "difference"]),
    "regret": (regret, REGRET_GAMES, ["agent", "`uba`'s regret", "its regret", "its gap", "seconds a game"]),
    "hints": (hints, ADVICE_GAMES, ["games that end", "most steps", "score"]),
    "highest": (highest, ADVICE_GAMES, ["games that end", "most steps", "score"]),
    "time": (timing, TIMED_GAMES, ["a hint, mean s", "slowest", "a review, mean s", "slowest"]),
    "network": (network, NETWORK_GAMES, ["mean error", "root mean square", "shown as"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument(
        "only", nargs="*", default=[""], help="play only the games with one of these in their name"
    )
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument(
        "--share", type=float, default=1.0, help="of the usual trials; with 0, start scores nothing"
    )
    parser.add_argument("--paths", type=int, help="for each value, in place of the default")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    measure, games, headings = TABLES[args.table]
    print("|", " | ".join(["game", *headings]), "|")
    print("|---" * (1 + len(headings)) + "|")
    for name in games:
        if any(part in name for part in args.only):
            print("|", " | ".join([name, *measure(name, args)]), "|", flush=True)


if __name__ == "__main__":
    main()
