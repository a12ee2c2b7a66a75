"""The wumpus world: its rules, its worlds, the game, and what an agent is."""

from wumpus.agent import Agent
from wumpus.game import Game
from wumpus.interaction import Environment, interact
from wumpus.model import Model, State
from wumpus.rules import Rules
from wumpus.terms import Action, Heading, Percept, Slip
from wumpus.world import World

__all__ = [
    "Action",
    "Agent",
    "Environment",
    "Game",
    "Heading",
    "Model",
    "Percept",
    "Rules",
    "Slip",
    "State",
    "World",
    "interact",
]
