# MOVED
from wumpus.render.picture import pixels
