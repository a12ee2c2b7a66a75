# MOVED
from wumpus.reference_worlds import java_int
