# MOVED
from wumpus.jit.events import Stopwatch
