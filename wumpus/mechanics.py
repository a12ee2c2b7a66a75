# MOVED
from wumpus.rules import FALLBACKS, MAX_POINTS, MECHANICS, THINGS, Rewards
