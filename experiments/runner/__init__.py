"""Playing trials. Only percepts and actions pass between a game and its agent.

Start with `job`, which says what to play, and then `sequential`, the loop that plays one game.

    job, grid               one agent under one set of rules, and the configurations of a sweep
    seeds, worlds           each trial's game: from the run's seed, or from the user's world files
    results                 what a trial leaves behind
    sequential, lockstep    playing one game at a time, or many at once, with the same results
    schedule                cutting a job into chunks of trials, and handing them back in order
    executors               where a chunk plays: in `lockstep`, in a `worker` process, or with a
                            `language_model`; on this machine, or on a Dask `cluster`
    failures                an agent that breaks or runs out of time, and what the run does about it
    data_files              the files that an agent reads, so that a resumed run notices a change; a worker
                            reports its `opened_files`
    flags                   rules as a command line, for messages
"""
