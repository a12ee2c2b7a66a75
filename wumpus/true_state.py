# MOVED
from wumpus.batch import true_states
