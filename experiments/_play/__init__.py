"""A person at the controls: `sitting` is the game, and `widget` and `_cli/play.py` are its two faces."""
