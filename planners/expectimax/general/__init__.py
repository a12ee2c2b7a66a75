"""Expectimax under any rules."""
