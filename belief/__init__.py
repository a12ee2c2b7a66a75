"""What the percepts imply: a probability distribution over the hidden world and the agent's own square.

Start with `base`, which says what any belief offers. `mixture` is the exact one: `factored` holds its
components, `bayes_filter` updates them, `hazards` weighs the layouts of each kind of thing, `apart` couples
kinds that may not share a square, and `queries`, `states`, `entropy`, `explain` and `render` read them.
`particle_filter` is the approximate one. `estimation` is the maximum likelihood estimate of fp, and `batch`
holds the beliefs of many games as arrays, which `observations` and `gym` show to a learner. `logic` has the
same knowledge as propositional sentences.
"""

from belief.base import Belief
from belief.errors import BeliefTooLarge, ImpossiblePercept
from belief.estimation import estimate_fp
from belief.mixture import Draw, WumpusBelief
from belief.particle_filter import ParticleBelief

__all__ = [
    "Belief",
    "BeliefTooLarge",
    "Draw",
    "ImpossiblePercept",
    "ParticleBelief",
    "WumpusBelief",
    "estimate_fp",
]
