"""The wumpus world: its rules, its worlds, the game, and what an agent is."""

from wumpus._agent import Agent
from wumpus._game import Game
from wumpus._loop import Environment, interact
from wumpus._model import Model, State
from wumpus._rules import Rules
from wumpus._terms import Action, Heading, Percept, Slip
from wumpus._world import World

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
