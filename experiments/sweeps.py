# MOVED
from experiments.runner.grid import RULE_PREFIX, grid
