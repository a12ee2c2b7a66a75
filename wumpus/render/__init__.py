"""Showing a world or a game to people.

Start with `scene`, which holds what there is to see. `text` prints a scene for a terminal. `board` draws it
as a `picture`, which is a list of shapes that becomes SVG for notebooks and pages, or pixels for animations.
"""
