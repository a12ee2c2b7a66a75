"""Playing trials. Only percepts and actions pass between a game and its agent.

Start with `job`, which says what to play, and `sequential`, which plays it one game at a time. `lockstep`
plays many games at once, for the built-in agents, and gives the same `results`.

`schedule` cuts a job into chunks of trials, and hands them to one of the `executors`, on this machine or on a
Dask `cluster`. A user's agent is found by `agent_loading` and plays in a `worker` process; `failures` decides
what happens when it breaks. `seeds` and `worlds` give each trial its game.
"""
