"""World files: the maps that `World.read` opens and `World.write` saves.

Start with `read`, which tells a file's format from its content and passes it to one of three readers:

- `grid`, for a drawn board, whose lines `cells` splits into squares;
- `lists`, for lines such as "wumpus 1 3" or "pit(3, 1).", and for lines of bare numbers;
- `json_data`, which finds a grid or a list inside JSON.

All three take numbered lines and the words for things from `lines`. Each fills a `draft`, which turns the
file's coordinates into squares and makes the checks that all formats share. `write` saves a world.

`World` imports this package, so the readers return its arguments and the writers take its `Scene`.
"""
