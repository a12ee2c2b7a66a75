# MOVED
from wumpus.support.runtime import import_extra
