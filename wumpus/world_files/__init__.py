"""World files. `read` tells the format and `write` saves one.

The readers are `grid`, `placements` and `number_lines`; `json_data` passes JSON on to the first two. Each
fills a `draft`, which makes the checks that they share.
"""
