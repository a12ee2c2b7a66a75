"""Agreement with recordings of the simulator that Theseus uses."""

import csv
import json

from wumpus import Game, Heading, Percept, Rules, World

HEADINGS = {heading.name[0]: heading for heading in Heading}


def percept_of(letters):
    return Percept(*(letter != "-" for letter in letters))


def test_every_episode_replays_step_for_step(reference):
    episodes = [json.loads(line) for line in (reference / "episodes.jsonl").read_text().splitlines()]
    assert len(episodes) == 300
    for e in episodes:
        world = World(e["pits"], e["wumpus"], e["gold"], e["size"], e["start"], HEADINGS[e["heading"]])
        assert world == World.from_reference_seed(e["seed"], e["size"], e["random_start"])
        game = Game(
            world, Rules(e["fp"], e["size"], max_steps=e["max_steps"], random_start=e["random_start"])
        )
        assert game.percept == percept_of(e["first_percept"])
        for action, slip, letters, score, x, y, heading in e["steps"]:
            percept = game.step(action, slip=slip)
            assert (game.score, game.square, game.heading) == (score, (x, y), HEADINGS[heading])
            assert game.outcome in ("gold", "death") or percept == percept_of(letters)
        assert (game.outcome, game.score) == (e["end"], e["score"])


def test_every_seed_gives_the_recorded_world(reference):
    rows = list(csv.DictReader((reference / "worlds_by_seed.csv").read_text().splitlines()))
    assert len(rows) == 600
    for row in rows:
        start, pit1, pit2, wumpus, gold = (
            (int(row[f"{name}_x"]), int(row[f"{name}_y"]))
            for name in ("start", "pit1", "pit2", "wumpus", "gold")
        )
        size = int(row["size"])
        recorded = World([pit1, pit2], wumpus, gold, size, start, HEADINGS[row["heading"]])
        assert World.from_reference_seed(int(row["seed"]), size, row["random_start"] == "true") == recorded
