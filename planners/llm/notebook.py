# MOVED
from planners.llm.prompts import Observation
