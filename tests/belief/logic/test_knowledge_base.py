"""The game's axioms, held to the beliefs."""

import copy
import re

import pytest

from belief import ImpossiblePercept, WumpusBelief
from belief.logic import KnowledgeBase
from belief.logic.symbols import symbol
from tests.belief.logic.proofs import check_proof
from tests.histories import follow, random_history
from tests.naive_belief import NaiveBelief
from tests.random_rules import random_rules, several_rules
from wumpus import Game, Percept, Rules, World
from wumpus.terms import PERCEPTS

pysat_formula = pytest.importorskip("pysat.formula")
pysat_solvers = pytest.importorskip("pysat.solvers")

TEXTBOOK = World(pits=[(3, 1), (3, 3), (4, 4)], wumpus=(1, 3), gold=(2, 3))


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


def walled_rules(seed, **fixed):
    rules = (several_rules if seed % 2 else random_rules)(seed, **fixed)
    walls = [((1, 1), (2, 1)), ((1, 2), (2, 2)), ((2, 1), (2, 2)), ((1, 1), (1, 2))]
    return rules.replace(walls=walls[seed // 2 % 4 :][: 1 + seed % 3])


@pytest.mark.parametrize("draw", [random_rules, several_rules, walled_rules])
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
    for action in "go_forward", "turn_left", "turn_left", "go_forward", "turn_right", "go_forward":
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
    formula = pysat_formula.CNF(from_string=kb.dimacs())
    assert f"p cnf {formula.nv} {len(kb.cnf())}\n" in kb.dimacs()
    solver = pysat_solvers.Cadical153(bootstrap_with=formula)
    for name, number in numbers.items():
        assert kb.ask(name) is (
            True if not solver.solve([-number]) else None if solver.solve([number]) else False
        )
    pits = [number for name, number in numbers.items() if name[0] == "P"]
    assert solver.solve() and sum(solver.get_model()[each - 1] > 0 for each in pits) == rules.pits


@pytest.mark.parametrize("rules", [Rules(), Rules.named("uci"), Rules(size=8, pits=6)])
def test_its_sentences_clauses_and_file_read_back_with_the_same_verdicts(rules):
    kb = KnowledgeBase(rules)
    follow(*random_history(rules, 3, 30), kb)
    assert all(kb.ask(sentence) for sentence in kb.sentences)
    for printed in kb.sentences, kb.cnf(), [kb.dimacs()]:
        reader = KnowledgeBase()
        for sentence in printed:
            reader.tell(sentence)
        assert verdicts(reader, rules.bounding_board) == verdicts(kb, rules.bounding_board)


def test_percepts_that_leave_no_square_for_the_wumpus_name_the_setting():
    def walk(rules):
        kb = KnowledgeBase(rules)
        kb.observe(Percept())
        kb.update("go_forward", Percept())
        return kb

    with pytest.raises(ImpossiblePercept, match=r"no square is left for the wumpus.* wumpuses=0$"):
        walk(Rules.classic(size=2))
    with pytest.raises(ImpossiblePercept, match=r"fits what is known$"):
        walk(Rules.classic(size=2, wumpuses=0)).update("turn_left", Percept(breeze=True))
    with pytest.raises(ImpossiblePercept, match=r"fits what is known$"):
        walk(Rules.classic()).update("turn_left", Percept(breeze=True))


def test_what_it_refuses():
    uncovered = {"fp": 0.8, "random_start": True, "sensor_noise": 0.1, "wumpus_moves": 0.2}
    for name, value in *uncovered.items(), ("fp", None):
        with pytest.raises(ValueError, match=f"knowledge base does not cover the rule {name}=.*WumpusBelief"):
            KnowledgeBase(Rules(**{name: value}))
    kb = KnowledgeBase(Rules.classic(size=10))
    assert kb.ask("P10_3") is None and kb.ask("P1_1") is False
    for name in "P103", "p12", "W11_1":
        with pytest.raises(ValueError, match="names no square"):
            kb.ask(name)
    with pytest.raises(ValueError, match=r"KnowledgeBase\(rules\)"):
        KnowledgeBase().observe(Percept())


def test_a_hidden_size_that_the_agent_is_not_told_of_is_refused():
    with pytest.raises(ValueError, match="3x3 is not among the sizes"):
        KnowledgeBase(Rules.named("uci", size=3))


def test_an_impossible_percept_leaves_no_trace():
    kb = KnowledgeBase(Rules())
    with pytest.raises(ImpossiblePercept, match=r"step 0: .* cannot come at the start"):
        kb.observe(Percept(bump=True))
    kb.observe(Percept())
    before = kb.sentences, kb.situation
    with pytest.raises(ImpossiblePercept, match=r"step 1: .* cannot come after SHOOT"):
        kb.update("shoot", Percept(scream=True, breeze=True))
    assert (kb.sentences, kb.situation) == before


def test_a_kill_that_does_not_end_the_game_shows_that_a_gold_is_left():
    kb = KnowledgeBase(Rules(size=2, pits=0, gold_probability=0.5, ends_on_collecting="everything"))
    kb.observe(Percept(stench=True, glitter=True))
    kb.update("grab", Percept(stench=True))
    assert kb.ask("G12 | G21 | G22") is None
    kb.update("shoot", Percept(scream=True))
    assert kb.ask("G12 | G21 | G22") is True
