# MOVED
from wumpus.render.picture import BLUE, GAP, GREEN, GREY, INK, MIST, ORANGE, PAPER, PURPLE, SKY, VERMILION
from wumpus.render.picture import YELLOW, Box, Disc, Inset, Label, Picture, Polygon, Shape
from wumpus.render.picture import beside, caption, stacked, tint
