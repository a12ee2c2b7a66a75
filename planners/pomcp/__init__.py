"""Partially observable Monte-Carlo planning (Silver and Veness, 2010). docs/pomcp.md explains the design."""
