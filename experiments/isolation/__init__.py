"""Keeping a user's code to itself: its own files, and its own share of the machine.

working_copy    the temporary copy in which a submission plays, which is reset for each world
access          what a submission may read and write, enforced by Landlock or by an audit hook
processes       measuring and killing a process together with those that it has started
"""
