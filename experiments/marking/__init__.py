"""Marking a class. Start with `course`, which plays every student and writes their marks and pages.

    course          playing the built-in agents and the students on the same worlds
    gradebook       a row for each student, with ranks
    earlier         keeping what a marking replaces, and the teacher's columns of the gradebook
    student_page    what each student's own page shows
    class_page      what the teacher's page about the whole class shows
    upload          points, and the file that a course system takes back
    world_sets      sets of worlds to mark on, chosen by what it takes to win them

`experiments.submissions` finds the students in a folder or a download, and the agent in each submission.
"""
