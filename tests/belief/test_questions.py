"""The probability of a sentence, hindsight and the likelihood, against the naive filter."""

import math
from itertools import product

import numpy as np
import pytest

from belief import BeliefTooLarge, ParticleBelief, WumpusBelief
from tests.histories import follow, random_history
from tests.naive_belief import NaiveBelief, mass
from tests.naive_game import WANDERING
from tests.random_rules import several_rules, unusual_rules
from wumpus import Heading, Percept, Rules, World

BREEZY = {(1, 1): Percept(), (2, 1): Percept(breeze=True), (1, 2): Percept(breeze=True)}


def walk(rules, seed, n_steps):
    """A belief and the naive one after a history drawn from the latter, that history, and its probability."""
    rng = np.random.default_rng(seed)
    belief, naive = WumpusBelief(rules), NaiveBelief(rules)
    reports = list(naive.entries[rng.integers(len(naive.entries))][1].reports())
    first = reports[rng.integers(len(reports))]
    chance = sum(weight * game.reports().get(first, 0) for _, game, weight in naive.entries)
    follow(first, [], belief, naive)
    history = []
    choices = [*rules.actions, *WANDERING]
    while belief.steps_left and len(history) < n_steps:
        action = choices[rng.integers(len(choices))]
        branches = {percept: entries for percept, entries in naive.after(action).items() if percept}
        if not branches:
            break
        percept = list(branches)[rng.integers(len(branches))]
        chance *= mass([entry for entry in branches[percept] if not entry[1].outcome] or branches[percept])
        history.append((action, percept))
        if len(history) % 2:
            belief.update(action, percept)
        else:
            belief = next(after for sensed, _, after in belief.successors(action) if sensed == percept)
        naive.update(action, percept)
    return belief, naive, first, history, chance


def any_rules(seed):
    if seed % 2:
        return unusual_rules(seed // 2, max_steps=8)
    return several_rules(seed, max_worlds=500, max_steps=12)


def symbols_of(rules, naive):
    """{symbol: whether it holds, as a function of a naive game}."""

    def beside(x, y):
        near = {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}
        return {other for other in near if {other, (x, y)} not in map(set, rules.walls)}

    def smelly(game, square):
        smelling = game.live | game.dead if rules.stench_outlives_wumpus else game.live
        return smelling & (beside(*square) | ({square} if rules.stench_on_wumpus_square else set()))

    kinds = {
        "P": lambda game, square: square in game.pits,
        "W": lambda game, square: square in game.live,
        "G": lambda game, square: square in game.golds,
        "B": lambda game, square: game.pits & beside(*square),
        "S": smelly,
        "OK": lambda game, square: square not in game.pits | game.live,
        "L": lambda game, square: square == game.square,
    }
    found = {
        "HaveArrow": lambda game: game.arrows,
        "HaveGold": lambda game: game.held,
        "WumpusAlive": lambda game: game.live,
    }
    for heading in Heading:
        found[f"Facing{heading.name.title()}"] = lambda game, heading=heading: game.heading == heading
    if rules.hide_size:
        kinds["Wall"] = lambda game, square: square[0] > game.rules.width or square[1] > game.rules.height
        for board in {game.rules.board for _, game, _ in naive.entries}:
            found[f"Size{board}"] = lambda game, board=board: game.rules.board == board
    for (kind, holds), (y, x) in product(kinds.items(), np.ndindex(naive.shape)):
        found[f"{kind}{x + 1}{y + 1}"] = lambda game, holds=holds, at=(x + 1, y + 1): holds(game, at)
    return found


def random_sentence(truths, rng, depth):
    """A sentence, and its truth in each entry. `truths` has those of the symbols."""
    if depth == 0 or rng.random() < 0.15:
        name = list(truths)[rng.integers(len(truths))]
        return name, truths[name]
    (a, p), (b, q), (c, r) = (random_sentence(truths, rng, depth - 1) for _ in range(3))
    n = rng.integers(3)
    text, truth = [
        (f"~{a}", ~p),
        (f"{a} & {b}", p & q),
        (f"{a} | {b} | {c}", p | q | r),
        (f"{a} ==> {b}", ~p | q),
        (f"{a} <=> {b}", p == q),
        (f"exactly {n} of {a}, {b}, {c}", 0 + p + q + r == n),
    ][rng.integers(6)]
    return f"({text})", truth


@pytest.mark.parametrize("seed", range(70))
def test_the_probability_of_a_sentence_is_exact(seed):
    rules, rng = any_rules(seed), np.random.default_rng(seed)
    belief, naive, *_ = walk(rules, seed, n_steps=seed % 9)
    weights = np.array([weight for _, _, weight in naive.entries])
    truths = {
        name: np.array([bool(holds(game)) for _, game, _ in naive.entries])
        for name, holds in symbols_of(rules, naive).items()
    }
    for name, truth in truths.items():
        assert belief.probability(name) == pytest.approx(weights[truth].sum(), abs=1e-9), name

    in_doubt = {name: truth for name, truth in truths.items() if truth.any() and not truth.all()}
    for symbols in [truths, *[in_doubt or truths] * 5]:
        (claim, holds), (given, fits) = random_sentence(symbols, rng, 2), random_sentence(symbols, rng, 1)
        if not fits.any():
            with pytest.raises(ValueError, match="has probability 0"):
                belief.probability(claim, given=given)
            continue
        found = belief.probability(claim, given=given)
        assert found == pytest.approx(weights[holds & fits].sum() / weights[fits].sum(), abs=1e-9)
        assert (found == 0, found == 1) == (not holds[fits].any(), holds[fits].all())


def naive_hindsight(rules, first, history, step):
    """The grid of the agent's square at a step. Each naive world is tagged with it, and goes on."""
    naive = NaiveBelief(rules)
    follow(first, history[:step], naive)
    naive.entries = [((world, game.square), game, weight) for world, game, weight in naive.entries]
    for action, percept in history[step:]:
        naive.update(action, percept)
    grid = np.zeros(naive.shape)
    for (_, (x, y)), _, weight in naive.entries:
        grid[y - 1, x - 1] += weight
    return grid


@pytest.mark.parametrize("seed", range(100, 150))
def test_hindsight_and_the_likelihood_are_exact(seed):
    rules = any_rules(seed).replace(fp=0.6)
    n_steps = 3 if rules.wumpus_moves else 6  # the naive filter is slow when they move
    belief, _, first, history, chance = walk(rules, seed, n_steps)
    assert belief.log_likelihood == pytest.approx(math.log(chance), abs=1e-9)
    for step in {seed % 2 * len(history), len(history) // 2}:
        expected = naive_hindsight(rules, first, history, step)
        assert belief.grid("agent", step=step) == pytest.approx(expected, abs=1e-9)
        assert belief.p_agent((2, 1), step=step) == pytest.approx(expected[0, 1], abs=1e-9)


def test_the_likelihood_counts_that_a_doubtful_score_has_not_ended_the_game():
    rules = Rules(0.6, (3, 2), 1).replace(sensor_noise={"bump": 0.2}, least_score=-30, rewards={"bump": -20})
    for seed in range(4):
        belief, _, first, history, chance = walk(rules, seed, n_steps=8)
        assert belief.log_likelihood == pytest.approx(math.log(chance), abs=1e-9)
        assert belief.grid("agent", step=1) == pytest.approx(
            naive_hindsight(rules, first, history, 1), abs=1e-9
        )


@pytest.mark.parametrize("settings", [{}, {"wumpus_moves": 0.3}], ids=str)
def test_given_an_fp_they_are_those_of_that_fp(settings):
    rules = Rules(0.8, 3, 1).replace(**settings)
    unknown, known = WumpusBelief(rules.replace(fp=None), [0.8, 0.4], fp_prior=[1, 3]), WumpusBelief(rules)
    follow(*random_history(rules, 2, 8), unknown, known)
    given = unknown.given_fp(0.8).given_fp(0.8)
    assert given.log_likelihood == pytest.approx(known.log_likelihood) != unknown.log_likelihood
    assert given.grid("agent", step=4) == pytest.approx(known.grid("agent", step=4))


def test_the_textbooks_example():
    belief = WumpusBelief.from_squares(BREEZY, Rules.classic(wumpuses=0, golds=0))
    assert belief.probability("P22") == pytest.approx(25 / 29)
    assert belief.probability("P13 & P31") == pytest.approx(5 / 29)
    assert belief.probability("P31", given="P22") == pytest.approx(0.2)
    assert belief.probability("P22 | (P13 & P31)") == belief.probability("L12") == 1
    assert math.exp(belief.log_likelihood) == pytest.approx(0.8**2 * (0.2 + 0.8 * 0.2**2))


def test_known_worlds_are_weighed():
    worlds = [World([(2, 1)], (3, 3), (4, 4)), World([(1, 2), (2, 1)], (3, 3), (2, 2))]
    belief = WumpusBelief.from_worlds(worlds, weights=[1, 3])
    assert belief.probability("P12 & G22", given="P21") == 0.75


def test_particles_come_close_and_say_that_they_prove_nothing():
    rules = Rules(0.6, 3, 1)
    exact, rough = WumpusBelief(rules), ParticleBelief(rules, 10_000)
    follow(*random_history(rules, 2, 8), exact, rough)
    assert rough.probability("P33 | G23", "~W13") == pytest.approx(
        exact.probability("P33 | G23", "~W13"), abs=0.04
    )
    assert rough.log_likelihood == pytest.approx(exact.log_likelihood, abs=0.2)
    for step in range(9):
        assert rough.grid("agent", step=step) == pytest.approx(exact.grid("agent", step=step), abs=0.05)
    with pytest.raises(ValueError, match="no particle of this approximate belief"):
        rough.probability("P22", given="P11")


def test_a_belief_that_has_merged_calls_nothing_impossible_that_is_not():
    rules = Rules.classic((3, 2), fp=0.4, pits=0, golds=0, wumpuses=3, arrows=3)
    n_forgotten = 0
    for seed in range(1, 12, 2):
        exact, rough = WumpusBelief(rules), WumpusBelief(rules, max_parts=1, approximate=True)
        follow(*random_history(rules, seed, 12), exact, rough)
        n_forgotten += rough.components["n_forgotten_dead"].any()
        for sentence in "S11 & ~S32", "~S21 & ~W22", "S31 & ~W21 & ~W32 & ~W31", "~S12 & L21":
            assert rough.probability(sentence) > 0 or exact.probability(sentence) == 0
        assert (rough.grid("agent", step=6)[exact.grid("agent", step=6) > 0] > 0).all()
    assert n_forgotten


@pytest.mark.slow
def test_a_large_board_is_answered_without_listing_its_worlds():
    belief = WumpusBelief(Rules.classic(10, fp=0.8))
    follow(Percept(), [("go_forward", Percept())] * 3, belief)
    assert belief.probability("P77 & ~P78 & B10_10") == pytest.approx(0.2 * 0.8 * (1 - 0.8**2))
    top_row = ", ".join(f"P{x}_10" for x in range(1, 11))
    assert belief.probability(f"exactly 2 of {top_row}") == pytest.approx(45 * 0.2**2 * 0.8**8)
    assert belief.probability("S33 | G99", given="~G99 & ~S33 | G99 & ~G99") == 0


def test_a_sentence_of_too_many_cases_is_refused(monkeypatch):
    monkeypatch.setattr("belief.sentences.cases.MAX_SPLITTING", 50_000)
    pairs = " & ".join(f"(P{x}{y} | P{x}{y + 1})" for x in range(1, 9) for y in (3, 5, 7))
    with pytest.raises(BeliefTooLarge, match="too many cases"):
        WumpusBelief(Rules.classic(8)).probability(pairs)
    monkeypatch.setattr("belief.sentences.cases.MAX_WEIGHING", 10)
    with pytest.raises(BeliefTooLarge, match="would weigh 3 cases"):
        WumpusBelief(Rules.classic(8)).probability("P33 | P44")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda belief: belief.probability("Rain | P22"), "Rain says nothing of the game"),
        (lambda belief: belief.probability("P55"), "no square of the 4x4 board"),
        (lambda belief: belief.probability("P22", given="P21"), "cannot condition on 'P21'"),
        (lambda belief: belief.p_agent((1, 1), step=1), "step must be"),
        (lambda belief: belief.p_agent((1, 1), step=-1), "step must be"),
        (lambda belief: belief.grid("pit", step=0), 'only with "agent"'),
    ],
)
def test_a_bad_question_is_refused_by_name(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(WumpusBelief.from_squares(BREEZY))
