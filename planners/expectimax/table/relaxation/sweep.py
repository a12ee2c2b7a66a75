# MOVED
from planners.expectimax.table.relaxation.solve import StateValues
