"""A recorded game as a sequence of frames: the world, the belief, and what just happened in words."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from belief import WumpusBelief
from experiments.decisions.replay import recording_in, told_rules
from experiments.runner.results import FAILED
from experiments.runner.worlds import GivenWorld, check_possible
from planners.base import default_belief
from wumpus import Action, Game, Heading, Slip
from wumpus.dynamics import way_of
from wumpus.render.board import captioned, draw_scene
from wumpus.render.scene import Scene
from wumpus.render.shapes import Picture, beside
from wumpus.support.files import atomic_write

MAX_FRAMES = 200  # on up to 25 squares, and fewer on more

_LAST_STEPS = 3  # that are always shown
_FRAME_MS, _LAST_FRAME_MS = 600, 3000
_CAPTION_LENGTH = 70


class Frame(NamedTuple):
    step: int
    scene: Scene
    belief: WumpusBelief | None
    event: str
    ending: str  # of the last frame
    is_stale: bool  # the belief is from before this step, after which there was nothing to perceive


def belief_for(row: Mapping[str, Any], game: Game) -> WumpusBelief | None:
    """The prior of this trial's agent. The belief covers neither all rules nor all worlds."""
    with suppress(ValueError):
        check_possible(GivenWorld(game.world, ""), game.rules)
        return default_belief(told_rules(row, game.rules))
    return None


def frames_of(row: Mapping[str, Any], wanted_step: int = 0) -> Iterator[Frame]:
    """A frame for each step, except the NO_OPs at the end. A long game gets an even selection."""
    game, actions = recording = recording_in(row)
    belief, slip = belief_for(row, game), Slip.AHEAD
    last_active = max((step for step, action in enumerate(actions, 1) if action != Action.NO_OP), default=0)
    n_frames = min(max(MAX_FRAMES * 25 // max(game.rules.board.n_squares, 25), 10), last_active + 1)
    shown = {*np.linspace(0, last_active, n_frames).round().astype(int).tolist(), len(actions)}
    shown |= {*range(last_active - _LAST_STEPS, last_active), wanted_step, wanted_step + 1}
    for step, action in enumerate(recording.replay(belief)):
        if step in shown:
            ending = _ending(game, row, len(actions) - last_active) if step == len(actions) else ""
            is_stale = game.outcome not in (None, "timeout")
            yield Frame(
                step, game.scene(), belief and belief.copy(), _event(game, action, slip), ending, is_stale
            )
        slip = game.next_slip


def _event(game: Game, action: Action | None, slip: Slip) -> str:
    if action is None:
        return "The start."
    if action == Action.GO_FORWARD and slip != Slip.AHEAD:
        way = Heading(way_of(game.heading, slip)).name.lower()
        result = "into the wall" if game.percept.bump else "to ({},{})".format(*game.square)
        return f"GO_FORWARD, but it slipped to its {slip.name.lower()}: {way}, {result}."
    result = ", into the wall" * game.percept.bump + ", and the arrow killed a wumpus" * game.percept.scream
    return f"{action.name}{result}."


def _ending(game: Game, row: Mapping[str, Any], n_waits: int) -> str:
    where = "({},{})".format(*game.square)
    if row["outcome"] == FAILED:
        return f"The agent failed here, which scores {row['score']:,}: it {row.get('error')}."
    if game.outcome == "death":
        causes = ["fell into the pit"] * (game.square in game.world.pits)
        causes += ["was eaten by the wumpus"] * (game.square in game.wumpuses)
        return f"It died: it {' and '.join(causes)} on {where}."
    if game.outcome == "timeout" and game.steps < game.rules.max_steps:
        return f"Its score fell below {game.rules.least_score:,}, which ends the game."
    if game.outcome == "timeout":
        return (
            f"It stopped on {where}, and waited out the last {n_waits:,} steps."
            if n_waits
            else "It ran out of steps."
        )
    if game.outcome == "climbed":
        return "It climbed out with no gold."
    return (
        "It won: it climbed out with the gold."
        if game.rules.mechanics.wins_by_climbing
        else "It won the gold."
    )


def write_gif(row: Mapping[str, Any], path: Path) -> None:
    from PIL import Image

    from wumpus.render.pixels import pixels

    pictures = list(map(_picture, frames_of(row)))
    width, height = max(each.width for each in pictures), max(each.height for each in pictures)
    images = [
        pixels(each._replace(width=width, height=height)).quantize(256, Image.Quantize.MEDIANCUT)
        for each in pictures
    ]
    durations = [_FRAME_MS] * (len(images) - 1) + [_LAST_FRAME_MS]
    with atomic_write(path) as file:
        images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)


def _picture(frame: Frame) -> Picture:
    world = draw_scene(frame.scene._replace(captions=()))
    words = f"{frame.event} {frame.ending}" + " The belief is from before this step." * (
        frame.is_stale and bool(frame.belief)
    )
    lines = [". ".join(frame.scene.captions), *textwrap.wrap(words, _CAPTION_LENGTH, max_lines=3)]
    return captioned(beside(world, frame.belief.picture(in_a_row=2)) if frame.belief else world, lines)
