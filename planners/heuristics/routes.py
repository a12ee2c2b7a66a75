# MOVED
from planners.agents.model_based.routes import macro_values
