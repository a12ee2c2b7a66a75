"""Expectimax without slip."""
