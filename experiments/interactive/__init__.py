"""A person at the controls: `session` is the game, and `widget` and `_cli/play.py` are its two faces."""
