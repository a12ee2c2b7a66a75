"""The game, the belief and the planner in pomdp-py's terms. It needs the pomdp-py extra."""

from planners._pomdp_py.models import ObservationModel, PolicyModel, RewardModel, TransitionModel
from planners._pomdp_py.problem import Belief, Planner, Problem
from planners._pomdp_py.terms import Action, Observation, State

__all__ = [
    "Action",
    "Belief",
    "Observation",
    "ObservationModel",
    "Planner",
    "PolicyModel",
    "Problem",
    "RewardModel",
    "State",
    "TransitionModel",
]
