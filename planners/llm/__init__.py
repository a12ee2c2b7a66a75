"""Playing any turn-based game with a language model. Nothing here knows of the wumpus.

Start with `scaffold`: a `Scaffold` turns what a game shows into the model's next action. `prompts` has all
that it shows the model, and `replies` finds the answer in what comes back.

It asks through a `LanguageModel`, in `model`, which adds retries, limits and a `transcript` to one of two
clients, `gemini` and `openai_compatible`. `exchange` has what all share: requests, replies, faults and keys.
"""
