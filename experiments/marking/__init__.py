"""Marking a class.

Start with `course`, which plays every student. `submissions` finds them, `archives` reads their files, and
`entry` chooses the file to play. `gradebook` and `student_page` write the results. `world_sets` makes worlds
to mark on.
"""
