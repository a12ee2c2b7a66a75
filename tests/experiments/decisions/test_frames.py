import itertools

import pytest
from PIL import Image

from experiments import run_trials
from experiments.cli import main
from experiments.decisions.frames import frames_of
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")


def test_a_long_game_keeps_the_step_before_its_death_and_each_slip_is_told():
    turns = itertools.count()

    def dawdler(percept):
        return "turn_left" if next(turns) < 801 else "go_forward"

    world = World([(2, 1), (1, 2)], (1, 2), (4, 4))
    (row,) = run_trials(dawdler, Rules(fp=0, max_steps=1000), worlds=world, seed=1).to_dict("records")
    *_, before, last = frames_of(row)
    assert (before.step, last.step) == (row["steps"] - 1, row["steps"]) and row["steps"] > 800
    assert last.event == "GO_FORWARD, but it slipped to its right: east, to (2,1)."
    assert last.ending == "It died: it fell into the pit on (2,1)." and last.is_stale and not before.is_stale


def test_the_gif_has_a_frame_for_each_step():
    table = run_trials("mra", Rules(), 20, seed=1)
    table.to_csv("r.csv", index=False)
    won = table[table["outcome"] == "gold"].nlargest(1, "steps").iloc[0]
    assert main(["replay", "r.csv", "--trial", str(won["trial"]), "--gif"]) == 0
    with Image.open("replay.gif") as gif:
        assert gif.n_frames == won["steps"] + 1


@pytest.mark.parametrize(
    ("action", "steps", "ending"),
    [
        ("no_op", [0, 3], "It stopped on (1,1), and waited out the last 3 steps."),
        ("turn_left", [0, 1, 2, 3], "It ran out of steps."),
    ],
)
def test_waiting_out_the_clock_is_told_and_not_shown(action, steps, ending):
    (row,) = run_trials(lambda percept: action, Rules(size=3, max_steps=3), 1, seed=1).to_dict("records")
    frames = list(frames_of(row, wanted_step=3))
    assert ([frame.step for frame in frames], frames[-1].ending) == (steps, ending)
