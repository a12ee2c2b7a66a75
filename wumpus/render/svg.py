# MOVED
from wumpus.render.picture import svg
