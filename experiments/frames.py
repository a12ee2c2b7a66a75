"""A recorded game as a sequence of pictures, with the belief beside the world."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from experiments.replay import recording_in, told_rules
from experiments.runner.worlds import GivenWorld, check_possible
from planners.base import default_belief
from wumpus import Action
from wumpus.render.board import captioned, draw_scene
from wumpus.render.shapes import Picture, beside, caption, stacked
from wumpus.support.files import atomic_write

MAX_FRAMES = 200  # on up to 25 squares, and fewer on more

_FRAME_MS, _LAST_FRAME_MS = 600, 3000


def frames_of(row: Mapping[str, Any]) -> Iterator[Picture]:
    """A frame for each step, except the NO_OPs at the end. A long game gets an even selection."""
    game, actions = recording = recording_in(row)
    n_squares, belief = game.rules.board.n_squares, None
    with suppress(ValueError):  # the belief covers neither all rules nor all worlds
        check_possible(GivenWorld(game.world, ""), game.rules)
        belief = default_belief(told_rules(row, game.rules))
    last_active = max((step for step, action in enumerate(actions, 1) if action != Action.NO_OP), default=0)
    n_frames = min(max(MAX_FRAMES * 25 // max(n_squares, 25), 10), last_active + 1)
    shown = {*np.linspace(0, last_active, n_frames).round().astype(int).tolist(), len(actions)}
    for step, action in enumerate(recording.replay(belief)):
        if step in shown:
            scene = game.scene()
            world = draw_scene(scene._replace(captions=()))
            world = stacked(
                caption("The world" if action is None else f"After {action.name}", world.width), world
            )
            yield captioned(beside(world, belief.picture(in_a_row=2)) if belief else world, scene.captions)


def write_gif(row: Mapping[str, Any], path: Path) -> None:
    from PIL import Image

    from wumpus.render.pixels import pixels

    pictures = list(frames_of(row))
    width, height = max(each.width for each in pictures), max(each.height for each in pictures)
    images = [
        pixels(each._replace(width=width, height=height)).quantize(256, Image.Quantize.MEDIANCUT)
        for each in pictures
    ]
    durations = [_FRAME_MS] * (len(images) - 1) + [_LAST_FRAME_MS]
    with atomic_write(path) as file:
        images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
