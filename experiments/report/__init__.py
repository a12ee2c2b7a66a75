"""One HTML page about some results, which needs no other file. Start with `page`, which fills page.html."""
