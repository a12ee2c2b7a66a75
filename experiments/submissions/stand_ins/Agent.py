"""The base class of UC Irvine's agents."""

from enum import Enum


class Agent:
    Action = Enum("Action", "TURN_LEFT TURN_RIGHT FORWARD SHOOT GRAB CLIMB")
