# MOVED
from wumpus.support.runtime import collector_paused
