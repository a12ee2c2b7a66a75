"""The model-based reflex agent. docs/mra.md explains the design."""
