"""Plumbing that all the layers share. Nothing here knows the game."""
