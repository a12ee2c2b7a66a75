"""The utility-based agent. docs/uba.md explains the design."""
