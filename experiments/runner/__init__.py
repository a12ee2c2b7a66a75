"""Playing trials. Only percepts and actions pass between a game and its agent.

A `job` is cut into chunks of trials by `schedule`, which hands them to a `executor` on this machine or on a
Dask `cluster`. An executor plays a chunk in `lockstep`, or `runner`, one game at a time, in this process or in a
`worker` process. Either way the same `results` come back.
"""
