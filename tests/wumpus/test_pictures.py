import math
from xml.etree import ElementTree

import numpy as np
import pytest

from belief import WumpusBelief
from wumpus import Game, Percept, Rules, World
from wumpus.board import Board
from wumpus.render.board import Grid, draw_scene
from wumpus.render.picture import BLUE, INK, ORANGE, PURPLE, VERMILION, Label, Picture, pixels, svg
from wumpus.render.scene import status_lines
from wumpus.render.text import side_by_side, text_board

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


def test_walls_are_drawn_between_their_squares_in_games_and_in_beliefs():
    rules = Rules(size=(3, 2), walls=[((1, 1), (1, 2)), ((2, 2), (3, 2))])
    game, belief = Game(WORLD, rules), WumpusBelief(rules)
    assert str(game).splitlines()[1:4] == [
        " 2 | W    |      # P G  |",
        "   +######+------+------+",
        " 1 | >    |      | P    |",
    ]
    assert "####+----" in str(belief) and belief._repr_svg_().count(PURPLE) == 4 * 2
    image, grid = np.array(pixels(draw_scene(game.scene()))), Grid.fitting(rules.board)
    for wall in (*rules.walls, ((1, 1), (2, 1))):
        x, y = np.mean([grid.centre(square) for square in wall], axis=0).astype(int)
        margin = (image.shape[1] - round(grid.picture([], []).width)) // 2
        assert (bytes(image[y, x + margin]).hex() == PURPLE[1:]) == (wall in rules.walls)


def test_a_live_wumpus_does_not_hide_a_dead_one():
    scene = WORLD.scene()._replace(dead_wumpuses=WORLD.wumpuses)
    heads = [shape for shape in draw_scene(scene).shapes[0].picture.shapes if hasattr(shape, "corners")]
    assert len({tuple(head.corners) for head in heads}) == 4  # with the gold and the agent


def test_things_that_share_a_square_all_show():
    world = World(pits=[(2, 2)], wumpus=(2, 2), gold=(2, 2), size=2)
    image = np.array(pixels(draw_scene(world.scene())))
    x, _ = Grid.fitting(world.scene().board).centre((2, 2))
    wumpus, gold = (
        np.nonzero((image == list(bytes.fromhex(colour[1:]))).all(axis=2))[1]
        for colour in (VERMILION, ORANGE)
    )
    assert wumpus.max() < x - 5 and gold.min() > x + 5


@pytest.mark.parametrize(("heading", "tip"), [("north", (0, -1)), ("east", (1, 0)), ("south", (0, 1))])
def test_the_agent_points_where_it_faces(heading, tip):
    scene = World([], (2, 2), (2, 2), size=2, heading=heading).scene()
    grid = Grid.fitting(scene.board)
    towards_tip = np.subtract(grid.agent((1, 1), scene.heading).corners[0], grid.centre((1, 1)))
    assert np.sign(towards_tip).tolist() == list(tip)


def test_text_in_a_picture_stays_text():
    root = ElementTree.fromstring(svg(Picture(9, 9, [Label(0, 0, "<b>&", 9)]), 'a "map" <i>'))
    assert (root.get("aria-label"), root[-1].text) == ('a "map" <i>', "<b>&")


def test_a_full_square_takes_two_lines_and_boards_stand_side_by_side():
    board = text_board(Board(2, 1), {(2, 1): ["P", "W", "G", ">"]})
    assert side_by_side([board, "a\nb"]).splitlines() == [
        "   +-------+-------+   a",
        " 1 |       | P W G |   b",
        "   |       | >     |",
        "   +-------+-------+",
        "       1       2",
    ]


@pytest.mark.parametrize(
    ("steps", "load", "outcome", "holding", "second_line"),
    [
        (3, (1, 0), None, "arrow", "Senses stench, glitter"),
        (3, (2, 1), "gold", "2 arrows and gold", "Won the gold"),
        (9, (math.inf, 2), "timeout", "arrows and 2 golds", "Out of steps"),
        (3, (0, 0), "timeout", "no arrow", "Below the least score"),
    ],
)
def test_the_status_lines(steps, load, outcome, holding, second_line):
    lines = status_lines(steps, 9, -3, load, Percept(stench=True, glitter=True), outcome)
    assert lines == (f"Step {steps} of 9, score -3, {holding}", second_line)


def test_heat_maps_hold_the_known_answer():
    seen = {(1, 1): Percept(), (2, 1): Percept(breeze=True), (1, 2): Percept(breeze=True)}
    belief = WumpusBelief.from_squares(seen, Rules.classic())
    pits = [line.split()[:4] for line in belief.heat_maps().splitlines()[1:]]
    assert pits == [["20"] * 4, ["31", "20", "20", "20"], [".", "86", "20", "20"], [".", ".", "31", "20"]]
    assert {"Pit, %", "Wumpus, %", "Gold, %", "Own square, %", "86", "100"} <= set(texts_in(belief))


@pytest.mark.parametrize(
    "size",
    [2, (32, 2), pytest.param(11, marks=pytest.mark.slow), pytest.param(32, marks=pytest.mark.slowest)],
)
def test_any_board_can_be_drawn(size):
    rules = Rules.classic(size)
    game = Game(World.random(rules, 0), rules)
    assert texts_in(game) and texts_in(WumpusBelief(rules))
    assert len(str(game.world).splitlines()) == 2 * rules.height + 2
