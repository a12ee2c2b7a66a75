"""Planning with no table, on any board and under any rules. docs/uba-open.md explains the design.

An agent that knows its square and cannot slip searches its one chart (`sure`). Any other searches its
mixture (`unsure`) over the value `fields` of the likeliest charts. Both end at the same leaf, the `outlook`.
The `guide` takes every agent home.
"""
