"""Playing any turn-based game with a language model. Nothing here knows of the wumpus.

A `Scaffold` writes the prompts and reads the replies. It talks through a `LanguageModel`, which adds retries,
limits and a transcript to `gemini` or `openai_compatible`.
"""
