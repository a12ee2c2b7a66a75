"""Why a square is safe or not. `evidence` splits a history into facts, `partial_filter` conditions on some of
them, and `sentences` reports the few that matter."""
