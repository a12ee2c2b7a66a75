# MOVED
from belief.base import BeliefTooLarge, ImpossiblePercept, game_over
