"""A recorded game as a sequence of frames: the world, the belief, and what just happened in words.

The report shows them with buttons to step through, and `write_gif` as an animation.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from belief.views import heat_pictures
from experiments.decisions.replay import belief_for, recording_in
from experiments.results.columns import Row
from experiments.runner.results import FAILED
from wumpus import Action, Game, Heading, Percept, Slip
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dynamics import way_of
from wumpus.render.board import captioned, draw_scene
from wumpus.render.picture import Picture, beside, pixels
from wumpus.render.scene import Scene, is_caught
from wumpus.support.files import atomic_write
from wumpus.terms import square_text

MAX_FRAMES = 200  # on a board of up to _SMALL_BOARD squares, and fewer on a larger one

# Under these rules nothing happens while the agent waits, so there is nothing to show of it.
STILL_COVERAGE = Coverage("leaving out the last NO_OPs", BASIC_SETTINGS | {"walls"})

_SMALL_BOARD = 25
_MIN_FRAMES = 10
_LAST_STEPS = 3  # that are always shown
_FRAME_MS = 600
_LAST_FRAME_MS = 3000
_CAPTION_LENGTH = 70


class Frame(NamedTuple):
    """A game just after one of its steps."""

    step: int
    scene: Scene
    belief: WumpusBelief | None
    event: str
    ending: str  # how the game ended, in the last frame
    is_stale: bool  # the belief is from before this step, after which there was nothing to perceive


def frames_of(row: Row, wanted_step: int = 0) -> Iterator[Frame]:
    """Yield a frame for each step of a trial, except the NO_OPs at its end where they change nothing.

    A long game gets an even selection, which includes `wanted_step` and the step after it.
    """
    recording = recording_in(row)
    game, actions = recording
    last_active = max((step for step, action in enumerate(actions, 1) if action != Action.NO_OP), default=0)
    last_change = last_active if STILL_COVERAGE.covers(game.rules) else len(actions)
    shown = _even_selection(last_change, game.rules.board.n_squares)
    shown |= {len(actions), wanted_step, wanted_step + 1}

    belief = belief_for(row, game)
    slip = Slip.AHEAD
    before = game.scene()
    for step, action in enumerate(recording.replay(belief)):
        scene = game.scene()
        if step in shown:
            news = [_event(game, action, slip), *_wumpus_moves(before, scene), *_noise(game)]
            yield Frame(
                step=step,
                scene=scene,
                belief=None if belief is None else belief.copy(),
                event=" ".join(news),
                ending=_ending(game, before, row, len(actions) - last_active) if step == len(actions) else "",
                is_stale=game.outcome not in (None, "timeout"),
            )
        slip = game.next_slip
        before = scene


def _even_selection(last_step: int, n_squares: int) -> set[int]:
    """Return as many steps as there is room for, evenly spread from 0 to `last_step`, and the last few."""
    room = max(MAX_FRAMES * _SMALL_BOARD // max(n_squares, _SMALL_BOARD), _MIN_FRAMES)
    spread = np.linspace(0, last_step, min(room, last_step + 1)).round().astype(int)
    return {*spread.tolist(), *range(last_step - _LAST_STEPS, last_step)}


def _event(game: Game, action: Action | None, slip: Slip) -> str:
    """Return a sentence on the action that the game has just taken."""
    if action is None:
        return "The start."
    percept = game.true_percept
    if action == Action.GO_FORWARD and slip != Slip.AHEAD:
        way = Heading(way_of(game.heading, slip)).name.lower()
        result = "into the wall" if percept.bump else f"to {square_text(game.square)}"
        return f"GO_FORWARD, but it slipped to its {slip.name.lower()}: {way}, {result}."
    if percept.bump:
        return f"{action.name}, into the wall."
    if percept.scream:
        return f"{action.name}, and the arrow killed a wumpus."
    return f"{action.name}."


def _wumpus_moves(before: Scene, after: Scene) -> list[str]:
    """Return a sentence on where wumpuses have arrived in a step, if any has."""
    arrivals = [square_text(square) for square in after.wumpuses if square not in before.wumpuses]
    if not arrivals:
        return []
    who = "A wumpus" if len(arrivals) == 1 else "Wumpuses"
    return [f"{who} moved to {' and '.join(arrivals)}."]


def _noise(game: Game) -> list[str]:
    """Return a sentence on the senses that noise has reversed in the game's percept, if it has any."""
    if game.outcome not in (None, "timeout"):
        return []
    faults = []
    for sense, reported, true in zip(Percept._fields, game.percept, game.true_percept, strict=True):
        if reported != true:
            faults.append(f"{'added' if reported else 'hid'} the {sense}")
    return [f"Noise {' and '.join(faults)}."] if faults else []


def _ending(game: Game, before: Scene, row: Row, n_waits: int) -> str:
    """Return a sentence on how the game ended, one step after `before` and with `n_waits` NO_OPs."""
    where = square_text(game.square)
    if row["outcome"] == FAILED:
        return f"The agent failed here, which scores {row['score']:,}: it {row.get('error')}."
    if is_caught(before, game.scene()):
        return f"It died: a wumpus came onto its square, {where}."
    if game.outcome == "death":
        causes = []
        if game.square in game.world.pits:
            causes.append("fell into the pit")
        if game.square in game.wumpuses:
            causes.append("was eaten by the wumpus")
        return f"It died: it {' and '.join(causes)} on {where}."
    if game.outcome == "timeout":
        if game.steps < game.rules.max_steps:
            return f"Its score fell below {game.rules.least_score:,}, which ends the game."
        if n_waits:
            return f"It stopped on {where}, and waited out the last {n_waits:,} steps."
        return "It ran out of steps."
    if game.outcome == "climbed":
        return "It climbed out with no gold."
    if game.rules.wins_by_climbing:
        return "It won: it climbed out with the gold."
    return "It won the gold."


def write_gif(row: Row, path: Path) -> None:
    """Write a trial's frames as an animation."""
    from PIL import Image  # only a GIF needs it

    pictures = [_picture(frame) for frame in frames_of(row)]
    width = max(picture.width for picture in pictures)
    height = max(picture.height for picture in pictures)
    images = [
        pixels(picture._replace(width=width, height=height)).quantize(256, Image.Quantize.MEDIANCUT)
        for picture in pictures
    ]
    durations = [_FRAME_MS] * (len(images) - 1) + [_LAST_FRAME_MS]
    with atomic_write(path) as file:
        images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)


def _picture(frame: Frame) -> Picture:
    picture = draw_scene(frame.scene._replace(captions=()))
    words = f"{frame.event} {frame.ending}"
    if frame.belief is not None:
        picture = beside(picture, heat_pictures(frame.belief, in_a_row=2))
        if frame.is_stale:
            words += " The belief is from before this step."
    lines = [". ".join(frame.scene.captions), *textwrap.wrap(words, _CAPTION_LENGTH, max_lines=4)]
    return captioned(picture, lines)
