"""Explanations: the facts that they list, and the filter that counts only some facts."""

import re

import numpy as np
import pytest

from belief import WumpusBelief
from belief.base import AGENT, WUMPUS
from belief.bayes_filter import WENT_ON
from belief.queries import marginals_of
from tests.histories import follow, random_history
from tests.oracle import all_worlds
from wumpus import Action, Game, Percept, Rules, World
from wumpus.terms import percept_code

CALM, BREEZE, STENCH = Percept(), Percept(breeze=True), Percept(stench=True)
TEXTBOOK = {(1, 1): CALM, (2, 1): BREEZE, (1, 2): STENCH}


def test_the_textbooks_deductions():
    belief = WumpusBelief.from_squares(TEXTBOOK, Rules.classic())
    assert belief.p_wumpus((1, 3)) == belief.p_pit((3, 1)) == belief.p_safe((2, 2)) == 1
    assert belief.explain((1, 3)).startswith("The wumpus is on (1,3): stench on (1,2), none on (2,1).")
    assert belief.explain((3, 1)).startswith("A pit is on (3,1): breeze on (2,1), none on (1,2).")
    assert belief.explain((2, 2)) == "(2,2) is safe: no stench on (2,1), no breeze on (1,2)."


def test_play_goes_on_from_the_last_square_given():
    belief = WumpusBelief.from_squares(TEXTBOOK, Rules.classic(), heading="north")
    assert belief.p_death("go_forward") == 1
    belief.update("shoot", Percept(stench=True, scream=True))
    assert belief.explain((1, 3)) == "(1,3) is safe: a scream after the shot at step 1, no breeze on (1,2)."


def chance_given(rules, square, subject, facts):
    """By a count of all worlds. A fact is (sense, felt, square); no sense is a bare visit."""
    pits, wumpus, gold, _, _, chances = all_worlds(
        3, 3, rules.pits, False, rules.pit_probability, rules.game == "classic"
    )

    def distances(to):
        return abs(pits - to).sum(axis=2), abs(wumpus - to).sum(axis=1), abs(gold - to).sum(axis=1)

    for sense, felt, where in facts:
        to_pits, to_wumpus, to_gold = distances(where)
        sensed = {"breeze": (to_pits == 1).any(axis=1), "stench": to_wumpus == 1, "glitter": to_gold == 0}
        chances = chances * (to_pits > 0).all(axis=1) * (to_wumpus > 0) * (sensed.get(sense, felt) == felt)
    to_pits, to_wumpus, _ = distances(square)
    pit, lair = (to_pits == 0).any(axis=1), to_wumpus == 0
    return chances[{"pit": pit, "wumpus": lair, "safe": ~pit & ~lair}[subject]].sum() / chances.sum()


def facts_in(evidence):
    facts = []
    for words, x, y in re.findall(r"([a-z ]+) on \((\d),(\d)\)", evidence):
        sense = facts[-1][0] if words.strip() == "none" else words.split()[-1]
        facts.append((sense, not words.strip().startswith("no"), (int(x), int(y))))
    return facts


@pytest.mark.parametrize("rules", [Rules.classic(3), Rules(size=3)], ids=str)
def test_every_explanation_suffices_and_needs_each_of_its_percepts(rules):
    n_forced = 0
    for seed in range(12):
        world = World.random(rules, seed)
        safe = [(x, y) for x in (1, 2, 3) for y in (1, 2, 3) if (x, y) not in (*world.pits, world.wumpus)]
        starts = (World(world.pits, world.wumpus, world.gold, 3, square) for square in safe[:4])
        belief = WumpusBelief.from_squares({each.start: Game(each, rules).percept for each in starts}, rules)
        for square in np.ndindex(3, 3):
            square = square[0] + 1, square[1] + 1
            for sentence in belief.explain(square).split("\n"):
                claim, evidence = re.split(r": |, given |, by the rules", sentence)
                subject, facts = re.search("pit|wumpus|safe", claim)[0], facts_in(evidence)
                chance = getattr(belief, f"p_{subject}")(square)
                assert (chance in (0, 1)) == ("probability" not in claim), sentence
                assert chance_given(rules, square, subject, facts) == pytest.approx(chance), sentence
                for fact in facts:
                    others = [each for each in facts if each != fact]
                    assert chance_given(rules, square, subject, others) != pytest.approx(chance), sentence
                n_forced += chance in (0, 1) and len(facts) > 1
    assert n_forced > 30


def test_a_missed_shot_and_a_scream_are_evidence():
    belief = WumpusBelief(Rules.classic())
    follow(STENCH, [("shoot", STENCH)], belief)
    assert belief.explain((1, 2)).startswith(
        "The wumpus is on (1,2): stench on (1,1), no scream after the shot at step 1."
    )
    belief = WumpusBelief(Rules.classic())
    follow(STENCH, [("shoot", Percept(stench=True, scream=True))], belief)
    assert belief.explain((1, 2)) == "(1,2) is safe: a scream after the shot at step 1, no breeze on (1,1)."
    assert "The wumpus is dead: a scream" in belief.explain((3, 3))


def test_under_slip_percepts_are_named_by_their_step():
    belief = WumpusBelief(Rules.classic(fp=0.8))
    follow(CALM, [("go_forward", CALM)], belief)
    assert (
        belief.explain((2, 2))
        == "(2,2) is safe: no stench at step 1, no breeze at step 1, no bump at step 1."
    )
    assert "with probability" in belief.explain((3, 1))


@pytest.mark.parametrize(
    "rules", [Rules(0.8), Rules.classic(fp=0.8), Rules(1, 3, random_start=True)], ids=str
)
def test_hidden_paths_are_explained_too(rules):
    for seed in range(3):
        belief = WumpusBelief(rules)
        follow(*random_history(rules, seed, 12), belief)
        assert not any("whole history" in belief.explain((x, 2)) for x in (1, 2, 3))


def test_under_slip_an_explanation_names_what_was_absent():
    belief = WumpusBelief(Rules(fp=0.8))
    belief.observe(Percept())
    for percept in Percept(), Percept(), Percept(breeze=True):
        belief.update("go_forward", percept)
    assert belief.explain((4, 2)).count("no breeze") > 1 and "none" not in belief.explain((4, 2))


def test_a_sense_that_does_not_count_is_summed_over():
    prior = WumpusBelief(Rules.classic(3, fp=0.7))
    before = prior.copy()
    follow(CALM, [("go_forward", STENCH)], before)
    chances = before.percept_probabilities("go_forward")
    evidence = prior.evidence_of([(None, CALM), (Action.GO_FORWARD, STENCH), (Action.GO_FORWARD, CALM)])
    for sense in "stench", "breeze", "glitter", "bump":
        either = CALM, Percept(**{sense: True})
        expected = sum(
            chances[percept] * before.updated("go_forward", percept).marginals()
            for percept in either
            if percept in chances
        )
        expected /= sum(chances.get(percept, 0) for percept in either)
        counted = [fact for fact in evidence.facts if (fact.row, fact.sense) != (2, percept_code(either[1]))]
        assert len(counted) == len(evidence.facts) - 1
        components, _ = evidence.mixture_given(counted)
        np.testing.assert_allclose(marginals_of(components, prior.model), expected, atol=1e-12, err_msg=sense)


def test_a_scream_that_does_not_count_may_have_been_a_miss():
    prior = WumpusBelief(Rules.classic())
    evidence = prior.evidence_of(
        [(None, CALM), (Action.SHOOT, Percept(scream=True)), (Action.GO_FORWARD, CALM)]
    )
    components, _ = evidence.mixture_given([fact for fact in evidence.facts if fact.sense == WENT_ON])
    # Of the wumpus's 15 squares, the arrow clears (2,1) and the two beyond it.
    assert marginals_of(components, prior.model)[WUMPUS].sum() == pytest.approx(12 / 15)


def test_a_climb_that_failed_is_evidence():
    belief = WumpusBelief(Rules.classic(2, fp=0.5, pits=0))
    evidence = belief.evidence_of([(None, CALM), (Action.GO_FORWARD, STENCH), (Action.CLIMB, STENCH)])
    climb = evidence.facts[-1]
    assert (climb.step.action, climb.sense) == (Action.CLIMB, WENT_ON)
    components, _ = evidence.mixture_given([climb])
    assert marginals_of(components, belief.model)[AGENT].tolist() == pytest.approx([0, 2 / 3, 1 / 3, 0])
