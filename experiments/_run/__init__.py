"""Playing trials. Only percepts and actions pass between a game and its agent.

A `job` is cut into stretches of trials by `schedule`, which hands them to a `bench` on this machine or on a
Dask `cluster`. A bench plays a stretch in `lockstep`, or `solo`, one game at a time, in this process or in a
`worker` process. Either way the same `results` come back.
"""
