"""A game played by a person. Start with `session`; `widget` shows it in Jupyter, `cli.play` in a terminal."""
