import re

import numpy as np
import pytest

from belief import WumpusBelief
from benchmarks.calibration import reliability
from tests.histories import follow, random_history
from tests.oracle import all_worlds
from wumpus import Game, Percept, Rules, World

CALM, BREEZE, STENCH = Percept(), Percept(breeze=True), Percept(stench=True)
TEXTBOOK = {(1, 1): CALM, (2, 1): BREEZE, (1, 2): STENCH}


@pytest.mark.parametrize(
    ("rules", "corner", "middle"), [(Rules.classic(), 9 / 29, 25 / 29), (Rules(), 2 / 13, 12 / 13)]
)
def test_the_known_answers_for_two_breezes(rules, corner, middle):
    belief = WumpusBelief.from_squares({(1, 1): CALM, (2, 1): BREEZE, (1, 2): BREEZE}, rules)
    assert [belief.p_pit(each) for each in [(1, 3), (3, 1), (2, 2)]] == pytest.approx(
        [corner, corner, middle]
    )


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


def cells_of(belief):
    rows = re.split(r"\n?\s*\+[-+]+\n", str(belief))[1:-1]
    return {
        (x, len(rows) - i): " ".join(" ".join(cell).split())
        for i, row in enumerate(rows)
        for x, cell in enumerate(zip(*(line.split("|")[1:-1] for line in row.split("\n")), strict=True), 1)
        if "".join(cell).strip()
    }


def test_the_printed_map_is_the_textbooks():
    def drawn(percepts):
        return cells_of(WumpusBelief.from_squares(percepts, Rules.classic()))

    early = {(1, 1): "V OK", (2, 1): "A OK B", (1, 2): "OK", (2, 2): "P?", (3, 1): "P?"}
    assert drawn({(1, 1): CALM, (2, 1): BREEZE}) == early
    assert drawn({(1, 1): STENCH}) == {(1, 1): "A OK S", (1, 2): "W?", (2, 1): "W?"}
    assert drawn(TEXTBOOK | {(2, 2): CALM, (2, 3): Percept(True, True, True)}) == {
        **{(1, 1): "V OK", (2, 1): "V OK B", (1, 2): "V OK S", (2, 2): "V OK", (2, 3): "A OK B S G"},
        **{(3, 2): "OK", (1, 3): "W!", (3, 1): "P!", (3, 3): "P?", (2, 4): "P?"},
    }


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


@pytest.mark.parametrize(
    "rules", [Rules(0.7), Rules.classic(5, 0.8), Rules.classic(4, random_start=True)], ids=str
)
def test_probabilities_are_calibrated(rules):
    """Of the squares given a probability near p, a share near p hold the thing. A certainty never fails."""
    table = reliability(rules, n_games=300, seed=5)
    assert len(table) > 5
    for row in table:
        assert abs(row.happened - row.stated) <= 4 * row.se


def test_under_slip_an_explanation_names_what_was_absent():
    belief = WumpusBelief(Rules(fp=0.8))
    belief.observe(Percept())
    for percept in Percept(), Percept(), Percept(breeze=True):
        belief.update("go_forward", percept)
    assert belief.explain((4, 2)).count("no breeze") > 1 and "none" not in belief.explain((4, 2))
