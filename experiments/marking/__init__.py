"""Marking a class. Start with `course`, which plays every student and writes all that the teacher gets.

    course          playing the built-in agents and the students on the same worlds
    gradebook       a row for each student, with ranks
    earlier         keeping what a marking replaces, and the teacher's columns of the gradebook
    student_page    what each student's own page shows
    world_sets      sets of worlds to mark on, chosen by what it takes to win them

`experiments.submissions` finds the students in a folder, and the agent in each submission.
"""
