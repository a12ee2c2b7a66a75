"""The agent types of Russell and Norvig, chapter 2, and a language model's.

From the simplest: `reflex`, `model_based`, `utility`, `learning`; and apart from those, `language`.
"""
