"""What the percepts imply: a probability distribution over the hidden world and the agent's own square.

The words slip, fp, thing, kernel and bounding board are explained in `wumpus/__init__.py`.

To use a belief, read `base`, which says what any belief offers, and `wumpus_belief`, which has the usual one.
`particle_filter` has one that always samples, and `estimation` estimates an unknown fp from either. `logic`
has the same knowledge as propositional sentences.

A `WumpusBelief` holds a `distribution`, of one of two kinds. The package `general` has the textbook's filter
over weighted states, which works under any rules: read it first. `mixture` has a factored one, which is much
faster and exact on far larger boards, under the rules that it lists. To see how that works, read in order:

    factored        its data: a mixture of components, each a product of three factors
    hazards         the probabilities within one factor, such as that of a pit given the breezes
    conditioning    what one fact does to one component
    bayes_filter    the update of the whole mixture
    priors          the mixture that it starts from
    visits          conditioning it on the percepts of some squares, with no actions between them

They rest on `bitset` and `model`, the board and the rules as bit masks. `budget` limits a belief's size,
`covering` merges components to stay within it, and `apart` serves only rules that keep things off each
other's squares.

These answer questions about a mixture:

    queries                     what each square holds, and the risk of a move
    rewards                     what an action earns
    states, entropy, layouts    whole states and worlds, and the uncertainty about them
    evidence, explanation       which percepts a verdict rests on
    views                       maps, as text and as pictures

For any distribution, `sentences` gives the probability of a sentence, and `hindsight` looks back at a step.

For many games at once, `batch` updates their beliefs together, and `arrays` is what a planner then sees.
`observations` and `gym` show beliefs to a learning agent.
"""

from belief.base import Belief, BeliefTooLarge, ImpossiblePercept
from belief.estimation import estimate_fp
from belief.particle_filter import ParticleBelief
from belief.wumpus_belief import Draw, WumpusBelief

__all__ = [
    "Belief",
    "BeliefTooLarge",
    "Draw",
    "ImpossiblePercept",
    "ParticleBelief",
    "WumpusBelief",
    "estimate_fp",
]
