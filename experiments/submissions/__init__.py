"""Agents that were written for another simulator, or in another language.

Start with `protocols`, which has an adapter for each course. `actions` reads what their agents return,
`constructors` calls their classes, `modules` imports their files, and `stand_ins` has the helper modules that
those may lack. `program` is the line protocol for any other language.
"""
