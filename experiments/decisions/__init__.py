"""Recorded games, decision by decision."""
