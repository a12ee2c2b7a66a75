"""Plumbing that all the layers share. Nothing here knows the game.

`checks` checks users' arguments, `files` reads and writes files safely, and `text` makes users' text safe to
show. `random_streams` gives random numbers with no state. `progress` reports on long waits, and
`displays` shows the reports. `runtime` has threads, the cycle collector and optional packages.
"""
