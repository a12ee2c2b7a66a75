"""One HTML page about some results, which needs no other file and no network."""
