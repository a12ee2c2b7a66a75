from xml.etree import ElementTree

import numpy as np
import pytest

from belief import WumpusBelief
from wumpus import Game, Percept, Rules, World
from wumpus.render.board import Grid, draw_scene
from wumpus.render.pixels import pixels
from wumpus.render.shapes import BLUE, INK, ORANGE, VERMILION

WORLD = World(pits=[(3, 1), (3, 2)], wumpus=(1, 2), gold=(3, 2), size=(3, 2))


def texts_in(thing):
    return [each.text for each in ElementTree.fromstring(thing._repr_svg_()).iter() if each.text]


def test_a_game_prints_as_a_board():
    game = Game(WORLD)
    game.step("turn_left")
    game.step("shoot")
    assert str(game).splitlines() == [
        "   +------+------+------+",
        " 2 | x    |      | P G  |",
        "   +------+------+------+",
        " 1 | ^    |      | P    |",
        "   +------+------+------+",
        "      1      2      3",
        "Step 2 of 50, score -11, no arrow",
        "Senses scream",
    ]
    assert "Senses scream" in texts_in(game) and "stench" not in texts_in(game)
    assert texts_in(WORLD).count("stench") == 2
    assert repr(WORLD).startswith("World(pits=")


def test_things_are_drawn_on_their_squares():
    world = World(pits=[(3, 1)], wumpus=(1, 3), gold=(2, 4))
    image, grid = np.array(pixels(draw_scene(world.scene()))), Grid.fitting(world.scene().board)
    for colour, square in {INK: (3, 1), VERMILION: (1, 3), ORANGE: (2, 4), BLUE: (1, 1)}.items():
        rows, columns = np.nonzero((image == list(bytes.fromhex(colour[1:]))).all(axis=2))
        assert (np.median(columns), np.median(rows)) == pytest.approx(grid.centre(square), abs=8)


def test_heat_maps_hold_the_known_answer():
    seen = {(1, 1): Percept(), (2, 1): Percept(breeze=True), (1, 2): Percept(breeze=True)}
    belief = WumpusBelief.from_squares(seen, Rules.classic())
    pits = [line.split()[:4] for line in belief.heat_maps().splitlines()[1:]]
    assert pits == [["20"] * 4, ["31", "20", "20", "20"], [".", "86", "20", "20"], [".", ".", "31", "20"]]
    assert {"Pit, %", "Wumpus, %", "Gold, %", "Own square, %", "86", "100"} <= set(texts_in(belief))


@pytest.mark.parametrize("size", [2, (32, 2), 32])
def test_any_board_can_be_drawn(size):
    rules = Rules.classic(size)
    game = Game(World.random(rules, 0), rules)
    assert texts_in(game) and texts_in(WumpusBelief(rules))
    assert len(str(game.world).splitlines()) == 2 * rules.height + 2
