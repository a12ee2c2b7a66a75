import copy
import itertools
import re

import numpy as np
import pytest
from pysat.formula import CNF
from pysat.solvers import Cadical153

from belief import ImpossiblePercept, WumpusBelief
from belief.logic import KnowledgeBase
from belief.logic.axioms import symbol
from planners import make_agent
from tests.histories import follow, random_history
from tests.naive_belief import NaiveBelief
from tests.random_rules import random_rules, several_rules
from wumpus import Action, Game, Percept, Rules, World
from wumpus.terms import PERCEPTS

TEXTBOOK = World(pits=[(3, 1), (3, 3), (4, 4)], wumpus=(1, 3), gold=(2, 3))
MEANINGS = {
    "&": np.logical_and,
    "|": np.logical_or,
    "==>": lambda a, b: ~a | b,
    "<=>": np.equal,
}
TRUTH_TABLE = dict(zip("ABCDE", np.array(list(itertools.product([False, True], repeat=5))).T, strict=True))


def random_sentence(rng, depth):
    """Its text, and its column of the truth table."""
    if not depth or rng.random() < 0.15:
        name = rng.choice(list(TRUTH_TABLE))
        text, column = str(name), TRUTH_TABLE[name]
    else:
        (a, left), (b, right) = random_sentence(rng, depth - 1), random_sentence(rng, depth - 1)
        connective = rng.choice(list(MEANINGS))
        text, column = f"({a} {connective} {b})", MEANINGS[connective](left, right)
    return (f"~{text}", ~column) if rng.random() < 0.3 else (text, column)


def check_proof(proof):
    """Each resolvent is checked against its parents, and each clause against its premise."""

    def literals(number):
        return set(proof[number - 1].sentence.split(" | ")) - {"False"}

    for step in proof:
        assert all(source < step.number for source in step.sources)
        if len(step.sources) == 2:
            (first, second), name = map(literals, step.sources), re.search(r"on (\w+)", step.reason)[1]
            assert (name in first and f"~{name}" in second) or (name in second and f"~{name}" in first)
            assert literals(step.number) == (first | second) - {name, f"~{name}"}
        elif step.sources and "Aux" not in step.sentence:
            premise = proof[step.sources[0] - 1].sentence
            assert premise.startswith("exactly") or KnowledgeBase().ask(f"({premise}) ==> ({step.sentence})")
    assert proof[-1].sentence == "False"


def test_entailment_counter_models_and_proofs_agree_with_truth_tables():
    answers = set()
    for seed in range(150):
        rng, kb, models = np.random.default_rng(seed), KnowledgeBase(), np.ones(32, bool)
        for text, column in [random_sentence(rng, 2 + seed % 5) for _ in range(3)]:
            if (models & column).any():
                kb.tell(text)
                models &= column
            else:
                with pytest.raises(ValueError, match="contradicts"):
                    kb.tell(text)
        query, column = random_sentence(rng, seed % 4)
        expected = True if column[models].all() else None if column[models].any() else False
        answers.add(expected)
        assert kb.ask(query) is expected
        if expected:
            assert kb.counter_model(query) is None
            check_proof(kb.prove(query))
        else:
            rows = np.all([TRUTH_TABLE[name] == value for name, value in kb.counter_model(query).items()], 0)
            assert (models & ~column)[rows].all()
            with pytest.raises(ValueError, match="not entailed"):
                kb.prove(query)
    assert answers == {True, False, None}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("~A & B | C ==> D <=> E", "((((~A) & B) | C) ==> D) <=> E"),
        ("A ==> B ==> C", "A ==> (B ==> C)"),
        ("B1,1 \u21d4 (\u00acP1_2 \u2228 P21)\u00a0\u2227 True", "B11 <=> (~P12 | P21)"),
        ("A->B\r\n", "A ==> B"),
    ],
)
def test_precedence_and_spellings(typed, meant):
    assert KnowledgeBase().ask(f"({typed}) <=> ({meant})") is True


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("A & & B", 5),
        ("(A | B", 7),
        ("A B", 3),
        ("", 1),
        ("A)", 2),
        ("A and B", 3),
        ("exit('A')", 5),
        ("(" * 999, 102),
    ],
)
def test_a_syntax_error_points_at_its_place(text, column):
    with pytest.raises(ValueError, match=f"column {column}:") as error:
        KnowledgeBase().tell(text)
    if column < 40:
        assert str(error.value).splitlines()[-1].index("^") == column + 3


def test_a_long_chain_of_biconditionals_does_not_explode():
    kb = KnowledgeBase()
    kb.tell(" <=> ".join(f"X{i}" for i in range(90)))
    kb.tell(" & ".join(f"X{i}" for i in range(89)))
    assert kb.ask("X89") is True and len(kb.cnf()) < 10_000


def verdicts(kb, board):
    return {
        kind: [kb.ask(symbol(kind, square)) for square in board.squares] for kind in ("P", "W", "G", "OK")
    }


def certainties(grids):
    names = {"P": "pit", "W": "wumpus", "G": "gold", "OK": "safe"}
    return {
        kind: [{0: False, 1: True}.get(round(p, 12)) for p in grids(name).ravel().tolist()]
        for kind, name in names.items()
    }


@pytest.mark.parametrize("draw", [random_rules, several_rules])
def test_under_any_rules_it_knows_what_the_naive_filter_knows_and_refuses_what_that_refuses(draw):
    for seed in range(40):
        rules = draw(seed, fp=1, random_start=False, max_steps=10, least_score=None)
        first, history = random_history(rules, seed)
        kb, naive = KnowledgeBase(rules), NaiveBelief(rules)
        follow(first, [], kb, naive)
        for action, percept in history:
            possible = naive.after(action)
            for other in PERCEPTS[seed % 4 :: 4]:
                if other not in possible:
                    with pytest.raises(ImpossiblePercept):
                        kb.update(action, other)
            kb.update(action, percept)
            naive.update(action, percept)
            assert verdicts(kb, kb.rules.bounding_board) == certainties(naive.grids().get), (seed, rules)


@pytest.mark.parametrize("game", ["standard", "classic", "uci"])
def test_entailment_is_a_probability_of_0_or_1(game):
    rules = Rules.named(game)
    for seed in range(12):
        first, history = random_history(rules, seed, 40)
        kb, belief = KnowledgeBase(rules), WumpusBelief(rules)
        follow(first, [], kb, belief)
        for step, (action, percept) in enumerate(history):
            kb.update(action, percept)
            belief.update(action, percept)
            if step % 8 == 7:
                assert verdicts(kb, rules.bounding_board) == certainties(belief.grid), seed


def after_the_textbooks_walk():
    game, kb = Game(TEXTBOOK, Rules.classic()), KnowledgeBase(Rules.classic())
    kb.observe(game.percept)
    for action in map(["go_forward", "turn_left", "turn_right"].__getitem__, [0, 1, 1, 0, 2, 0]):
        kb.update(action, game.step(action))
    return kb


def test_a_proof_takes_only_the_sentences_that_matter():
    kb = after_the_textbooks_walk()
    proof = kb.prove("P31")
    check_proof(proof)
    assert {step.sentence for step in proof if not step.sources} == {
        *("B21 <=> (P11 | P22 | P31)", "B12 <=> (P11 | P13 | P22)", "B21", "~B12", "~P31"),
        "~P11",
    }
    check_proof(counting := kb.prove("~W44"))
    assert "exactly 1 of W21" in str(counting) and len(counting) < 25
    assert copy.deepcopy(kb).ask("W13") is True


@pytest.mark.parametrize("rules", [Rules(), Rules(size=8, pits=6)])
def test_another_solver_reads_the_dimacs_and_agrees(rules):
    kb = KnowledgeBase(rules)
    follow(*random_history(rules, 2, 30), kb)
    numbers = {name: int(number) for number, name in re.findall(r"^c (\d+) (\w+)", kb.dimacs(), re.MULTILINE)}
    formula = CNF(from_string=kb.dimacs())
    assert f"p cnf {formula.nv} {len(kb.cnf())}\n" in kb.dimacs()
    solver = Cadical153(bootstrap_with=formula)
    for name, number in numbers.items():
        assert kb.ask(name) is (
            True if not solver.solve([-number]) else None if solver.solve([number]) else False
        )
    pits = [number for name, number in numbers.items() if name[0] == "P"]
    assert solver.solve() and sum(solver.get_model()[each - 1] > 0 for each in pits) == rules.pits


def test_what_it_refuses():
    for rules in Rules(fp=0.8), Rules(fp=None), Rules(random_start=True):
        with pytest.raises(ValueError, match="WumpusBelief"):
            KnowledgeBase(rules)
    kb = KnowledgeBase(Rules.classic(size=10))
    assert kb.ask("P10_3") is None and kb.ask("P1_1") is False
    for name in "P103", "p12", "W11_1":
        with pytest.raises(ValueError, match="names no square"):
            kb.ask(name)
    with pytest.raises(ValueError, match=r"KnowledgeBase\(rules\)"):
        KnowledgeBase().observe(Percept())


@pytest.mark.parametrize("game", ["standard", "classic", "uci", "hcmus"])
def test_kba_never_dies_and_proves_each_step(game):
    outcomes = set()
    for seed in range(12 if game == "hcmus" else 40):
        played = Game(World.random(Rules.named(game), seed), Rules.named(game))
        agent = make_agent("kba", played.rules)
        while played.outcome is None:
            action = agent.process(played.percept)
            if seed < 4 and played.steps < 25:
                if action == Action.GO_FORWARD:
                    check_proof(agent.proof())
                else:
                    assert agent.proof() is None
            played.step(action)
        outcomes.add(played.outcome)
    assert "gold" in outcomes and "death" not in outcomes


def test_kba_shoots_its_way_to_the_gold():
    game = Game(World([(3, 1)], (1, 3), (1, 3), size=(3, 3)), Rules.classic(size=3))
    agent = make_agent("kba", game.rules, proofs=True)
    while game.outcome is None:
        game.step(agent.process(game.percept))
    assert game.outcome == "gold" and not game.wumpus_alive
    assert any(
        "killed the first wumpus" in line for proof in agent.trial_notes["proofs"].values() for line in proof
    )
