"""A quiz on reasoning, with exact answers.

Start with `kinds`, which has each kind of question. `histories` supplies what they are about, `making`
balances them, and `questions` is their format. `asking` puts them to a model, `answers` reads the replies,
and `scoring` and `plots` compare that with three baselines. `inspect_task` is the same quiz for Inspect.
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
