"""lba, the language-model agent: the wumpus world put into words for the scaffold in `planners.llm`.

Start with `agent`. `rules_in_words` writes what the model is told before a game, and `words` what it is told
during one.
"""
