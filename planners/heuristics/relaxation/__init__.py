"""The relaxed table: the best score still to come for an agent told its square after every move.

It is exact without slip and an upper bound with it. `index` numbers the states and `list_paths` builds it,
`sweep` and `solve` work out the values, `cache` keeps arrays on disk, and `load` puts it all together.
"""
