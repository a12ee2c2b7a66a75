"""The agent types of Russell and Norvig, chapter 2: simple `reflex`, `model_based` reflex, `utility`-based and
`learning`; and a `language` model's."""
