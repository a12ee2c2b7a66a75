"""Estimates of a belief's value, for the leaves of a search and for route finding.

On small boards, `relaxation` tabulates an upper bound and `value_network` corrects it. On any board,
`frontier` estimates the value of exploring, and `relaxed_mdp` and `routes` plan on the known map by
`value_iteration`. `shortest_paths` does that without slip.
"""
