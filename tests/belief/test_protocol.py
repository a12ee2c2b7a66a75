"""What both built-in beliefs offer."""

import pytest

from belief import Belief, ParticleBelief, WumpusBelief, estimate_fp
from wumpus import Percept, Rules

BELIEFS = [WumpusBelief, ParticleBelief]


@pytest.mark.parametrize("kind", BELIEFS)
def test_both_beliefs_learn_fp(kind):
    belief = kind(Rules(fp=None))
    belief.observe(Percept())
    after = belief.updated("go_forward", Percept(bump=True))
    assert list(after.fp_posterior.values()) == pytest.approx([0, 0.23, 0.77], abs=0.06)
    assert estimate_fp(after) == 1 / 3


@pytest.mark.parametrize("kind", BELIEFS)
def test_equal_knowledge_has_equal_keys_and_updated_leaves_the_belief_alone(kind):
    belief = kind(Rules())
    belief.observe(Percept())
    assert isinstance(belief, Belief)

    def key_after(letters):
        after = belief
        for letter in letters:
            after = after.updated("FLRGSN".index(letter), Percept())
        return after.key()

    before = belief.key()
    assert len({key_after("LL"), key_after("RR")}) == len({key_after("LR"), key_after("NN")}) == 1
    assert len({key_after(letters) for letters in ("LL", "LR", "LN", "FN", "SN", "NNN")}) == 6
    assert belief.key() == before and belief.steps_left == 50


@pytest.mark.parametrize("kind", BELIEFS)
def test_a_hidden_size_that_the_agent_would_think_impossible_is_refused_at_once(kind):
    with pytest.raises(ValueError, match="sizes"):
        kind(Rules.named("uci", size=3))


@pytest.mark.parametrize("kind", BELIEFS)
def test_a_belief_knows_what_the_agent_has_done(kind):
    def known(belief):
        return belief.heading.name, belief.has_arrow, belief.has_gold, belief.wumpus_alive, belief.steps_left

    belief = kind(Rules.classic((3, 2), pits=0, max_steps=4))
    assert belief.last_percept is None
    belief.observe(Percept())
    assert known(belief) == ("EAST", True, False, True, 4)
    belief.update("go_forward", Percept(stench=True, glitter=True))
    belief.update("grab", Percept(stench=True))
    belief.update("turn_left", Percept(stench=True))
    belief.update("shoot", Percept(stench=True, scream=True))
    assert known(belief) == ("NORTH", False, True, False, 0)
    assert belief.last_percept == Percept(stench=True, scream=True)
    (state,) = belief.sample_states(1, 0)
    assert (state.square, state.wumpus, state.has_arrow, state.outcome) == ((2, 1), (2, 2), False, "timeout")
    with pytest.raises(ValueError, match="allow 4 steps"):
        belief.update("turn_left", Percept(stench=True))
