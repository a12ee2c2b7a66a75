"""Expectimax on small boards, with a table of relaxed values."""
