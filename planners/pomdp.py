"""The game, the belief and the planner in pomdp-py's terms. It needs the pomdp-py extra."""

from planners.pomdp_bridge.models import ObservationModel, PolicyModel, RewardModel, TransitionModel
from planners.pomdp_bridge.problem import Belief, Planner, Problem
from planners.pomdp_bridge.terms import Action, Observation, State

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
