"""The bridge to pomdp-py. Only `agent` can be imported without it."""
