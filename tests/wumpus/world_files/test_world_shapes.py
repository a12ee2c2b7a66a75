"""Maps in the shapes that other programs write."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

from wumpus import World
from wumpus.world_files.draft import ORIENTATIONS, parse_orientation
from wumpus.world_files.read import parse_world, read_worlds

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CAVE = World([(3, 1)], (1, 3), (2, 3), size=(4, 3))
WORDS = {"P": "pit", "W": "wumpus", "G": "gold", "A": "agent", "B": "breeze", "S": "stench"}


def read(text, orientation=None):
    return World(**parse_world(text, "cave", orientation))


def read_quietly(text, orientation=None):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return read(text, orientation)


def offered(error):
    names = re.findall(r"--orientation (\S+)", str(error))
    assert all(f'orientation="{name}") if {parse_orientation(name).meaning}' in str(error) for name in names)
    return names


def test_the_published_shapes(reference):
    folder = reference.parent / "worlds" / "field"
    if not folder.is_dir():
        pytest.skip("the published shapes (../shared/worlds/field) are not here")
    warnings.filterwarnings("ignore", ".*(no size|blank last column|announces only)")
    needed = dict.fromkeys(["letter_rows", "digits_then_letters"], "top-down")
    needed |= dict.fromkeys(["json_cells", "tag_lists"], "bottom-up")
    for name, meant in json.loads((folder / "expected.json").read_text()).items():
        orientation = needed.get(Path(name).stem)
        if "refuse" in meant or orientation:
            with pytest.raises(ValueError, match=f"{name}: line .*{meant.get('refuse', orientation)}"):
                World.read(folder / name)
        if "refuse" not in meant:
            assert World.read(folder / name, orientation) == World(**meant), name


class Map:
    """A random world with several of each thing, and the parts from which each shape is written."""

    def __init__(self, rng, sides=None):
        self.width, self.height = sides or rng.integers(3, 13, 2).tolist()
        squares = [(x, y) for x in range(1, self.width + 1) for y in range(1, self.height + 1)][1:]
        squares = [squares[i] for i in rng.permutation(len(squares))]
        pits, wumpuses, golds = (squares[i::3][: rng.integers(1, 4)] for i in range(3))
        self.world = World(pits, wumpuses=wumpuses, golds=golds, size=(self.width, self.height))
        self.things = [
            (c, *each) for c, group in zip("PWG", (pits, wumpuses, golds), strict=True) for each in group
        ]
        self.percepts = [
            (percept, x, y)
            for percept, sources in (("B", pits), ("S", wumpuses))
            for x, y in [(1, 1), *squares]
            if any(abs(x - a) + abs(y - b) == 1 for a, b in sources)
        ]
        self.all = [("A", 1, 1), *self.things, *self.percepts]

    def rows(self, marks):
        return [
            [[c for c, *square in marks if square == [x, y]] for x in range(1, self.width + 1)]
            for y in range(self.height, 0, -1)
        ]

    def grid(self, marks, separator, empty, joint="", name=str):
        cells = ([joint.join(map(name, cell)) or empty for cell in row] for row in self.rows(marks))
        return "\n".join(map(separator.join, cells))

    def listed(self, marks, line):
        return "\n".join(
            line.format(c=c, word=WORDS[c], x=x, y=y, row=self.height - y, column=x - 1) for c, x, y in marks
        )


def json_cells(m):
    positions = {f"{WORDS[k]}_positions": [[y - 1, x - 1] for c, x, y in m.things if c == k] for k in "PWG"}
    return json.dumps({"map": m.rows(m.things + m.percepts)[::-1], **positions, "map_id": 7}, indent=1)


def tag_lists(m):
    rows = [str([[WORDS[c] for c in cell] or ["safe"] for cell in row]) for row in m.rows(m.all[1:])[::-1]]
    return "\n".join([f"Cave Size: {m.width}x{m.height}, Number of Wumpus: {len(m.world.wumpuses)}", *rows])


SHAPES = {
    "dots": (None, lambda m: f"{m.width} {m.height}\n" + m.grid(m.all, ".", "-")),
    "dots and commas": (None, lambda m: m.grid(m.all, ".", "-", ",")),
    "spaces": (None, lambda m: m.grid(m.all[1:], " ", "-")),
    "spaced dots": (None, lambda m: m.grid(m.all, " ", ".")),
    "commas and dots": (None, lambda m: m.grid(m.all, ",", ".")),
    "packed dashes": (None, lambda m: m.grid(m.things, "", "-")),
    "packed stars": (None, lambda m: m.grid(m.things, "", "*")),
    "packed dots": (None, lambda m: f"size {m.width} {m.height}\n" + m.grid(m.things, "", ".")),
    "words": (None, lambda m: m.grid(m.all, ", ", "null", " ", WORDS.get)),
    "spaced words": (None, lambda m: m.grid(m.things, " ", "Empty", "", WORDS.get)),
    "tabbed words": (None, lambda m: m.grid(m.all, "\t", "none", "+", WORDS.get)),
    "json": (
        None,
        lambda m: json.dumps({"WorldMatrix": [["".join(c) or "." for c in r] for r in m.rows(m.all)]}),
    ),
    "json lines": (None, lambda m: json.dumps({"map": m.grid(m.things, "", "-").split()}, indent=1)),
    "json cells": ("bottom-up", json_cells),
    "json keys": (
        "xy",
        lambda m: json.dumps(
            {"width": m.width, "height": m.height}
            | {name: getattr(m.world, name) for name in ("pits", "wumpuses", "golds", "start")}
        ),
    ),
    "tag lists": ("bottom-up", tag_lists),
    "letters": (None, lambda m: f"NEW {m.width} {m.height}\n{m.listed(m.all, '{c} {x} {y}')}\nEND"),
    "padded digits": (
        None,
        lambda m: f"M{m.width:02}{m.height:02}\nGO11\n{m.listed(m.all, '{c}{x:02}{y:02}')}",
    ),
    "rows": ("top-down", lambda m: f"{m.height} {m.width}\n{m.listed(m.all, '{c} {row} {column}')}"),
    "prolog": (None, lambda m: f"size({m.width}, {m.height}).\n{m.listed(m.all, '{word}(room({x}, {y})).')}"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_random_worlds_in_each_shape(shape):
    rng, (orientation, write) = np.random.default_rng(0), SHAPES[shape]
    for n in range(40):
        cave = Map(rng)
        text = write(cave)
        if not shape.startswith("json"):
            text = (str, str.upper, str.lower, "The second cave\n{}\n".format)[n % 4](text)
        assert read(text, orientation) == cave.world, text
        if orientation:
            with pytest.raises(ValueError, match="line ") as refusal:
                read(text)
            assert orientation in offered(refusal.value)


@pytest.mark.parametrize("shape", SHAPES)
def test_two_worlds_in_one_file_are_refused(shape):
    rng, (orientation, write) = np.random.default_rng(1), SHAPES[shape]
    for _ in range(10):
        with pytest.raises(ValueError, match=r"line \d+: .*holds one world"):
            read(f"{write(Map(rng, (4, 4)))}\n\n{write(Map(rng, (4, 4)))}", orientation)


@pytest.mark.parametrize("shape", SHAPES)
def test_damaged_files_give_a_world_or_a_named_line(shape):
    rng, (orientation, write) = np.random.default_rng(2), SHAPES[shape]
    scraps = [*"019PWSBEx-*.,;|#%:[]{}()\"'\n\t ²٣", "none", "null", "[]", "{}", "exit", "9" * 5000, "/*"]
    whole = write(Map(rng, (3, 3)))
    for n in range(200):
        text = whole
        for _ in range(rng.integers(1, 4)):
            at = rng.integers(len(text) + 1)
            text = text[:at] + scraps[rng.integers(len(scraps))] + text[at + rng.integers(5) :]
        try:
            read_quietly(text, orientation if n % 2 else None)
        except ValueError as error:
            assert re.match(r"line \d+: |it is empty", str(error)) and len(str(error)) < 1000, text


@pytest.mark.parametrize(
    "text",
    [
        "WG--\n----\n--P-",
        "Map\n---\nWG--\n----\n--P-\n====",
        "WG--,,\n----,,\n--P-,,",
        "W G - -\n- - - -\nS - P -",
        "W G - -\nS - B -\nA B P B",
        "WG..\nS.B.\n.BPB",
        "Wumpus world\nWumpus,Gold,,-\n,,,\nagent,,pit,",
        "WUMPUS\nwumpus,gold,null,null\nnull,null,null,null\nnull,null,pit,null",
        "M43\nPOT1\nGO11\nW13\nG23\nP31",
        "POT1\nGO11\nM43\nW13\nG23\nP31\nS11",
        "size 4 3\nW (1, 3)\nGold at 2, 3\nP3,1",
        "/* A cave,\n4 3 */\n:- dynamic pit/1.\nsize(4,3). pit([3,1]). % deep\nwumpus(1,3).\nat(gold, 2, 3).",
        '[["W", "G", "", null], ["", "", "", ""], ["A", "-", "pit", "."]]',
        "Cave 2\n[['W', 'G', '', ''],\n ['', '', '', ''],\n ['', '', 'P', '']]",
        '[{"cell_size": 64, "bats": 0, "world": {"rows": 3, "cols": 4, "grid": ["WG..", "....", "..P."]}}]',
    ],
)
def test_other_ways_to_write_one_world(text):
    assert read(text) == CAVE


def test_each_orientation_is_offered_in_words():
    with pytest.raises(ValueError) as refusal:
        read("4 4\nW 2 3\nG 3 2")
    assert re.findall(r'"\) if ([^;]*)', str(refusal.value)) == [
        "the top row is first, and coordinates are row, column from 0",
        "the bottom row is first, and coordinates are row, column from 0",
        "the top row is first, and coordinates are row, column from 1",
        "the bottom row is first, and coordinates are row, column from 1",
        "coordinates are x, y from 1 at the bottom left",
        "coordinates are x, y from 0 at the bottom left",
    ]


def test_each_orientation_of_a_list():
    texts = {
        "top-down": "3 4\nW 0 0\nG 0 1\nP 2 2",
        "bottom-up": "3 4\nW 2 0\nG 2 1\nP 0 2",
        "xy": "4 3\nW 1 3\nG 2 3\nP 3 1",
        "top-down-1": "3 4\nW 1 1\nG 1 2\nP 3 3",
        "bottom-up-1": "3 4\nW 3 1\nG 3 2\nP 1 3",
        "xy-0": "size 4 3\nwumpus 0 2\ngold 1 2\npit 2 0",
    }
    assert set(texts) == {orientation.name for orientation in ORIENTATIONS}
    for orientation, text in texts.items():
        assert read(text, orientation) == CAVE
        with pytest.raises(ValueError) as refusal:
            read(text)
        assert orientation in offered(refusal.value) and len(offered(refusal.value)) <= 3
    with pytest.raises(ValueError, match="no orientation 'up'; choose from top-down"):
        read("W G\nA -", "up")


def test_an_orientation_turns_a_grid_over_and_changes_no_other_file_in_silence():
    assert read("--P-\n----\nWG--", "bottom-up") == read("WG--\n----\n--P-", "xy") == CAVE
    for text in "size 4 3\nwumpus 1 3\ngold 2 3\npit 3 1", "4 3\n0 2\n1 2\n1\n2 0":
        with pytest.warns(UserWarning, match="ignored the orientation"):
            assert read(text, "bottom-up") == CAVE
    with pytest.warns(UserWarning, match="read as bottom-up-1, as asked"):
        assert read("M34\nW31\nG32\nP13", "bottom-up-1") == CAVE


def test_packed_digits_are_cut_where_they_fit_the_board():
    assert read("M1010\nW104\nG410\nP1010\nP110") == World([(10, 10), (1, 10)], (10, 4), (4, 10), 10)
    assert read("M12\nW12\nG1212").size == 12


def test_json_keys_add_what_the_grid_lacks():
    text = '{"grid": [["W", "G"], ["P", ""]], "agent": {"position": [1, 1], "direction": "north"}}'
    assert read(text, "top-down") == World([(1, 1)], (1, 2), (2, 2), 2, (2, 1), "north")
    assert read('{"map": ["-G", "--"], "wumpuses": []}').wumpuses == ()


@pytest.mark.parametrize(
    ("text", "orientation", "warning"),
    [
        ("W G - B\n- - B -\nA B P B", None, r"the breeze on \(4, 3\), line 1, comes from no pit$"),
        ("W GS - -\n- - - -\nA - P -", None, r"no stench is drawn on \(1, 2\)$"),
        ("M43\nW13\nG23\nP31\nGO42", None, "line 5: .*--rule exit=4,2$"),
        ("# - - -\nW G - -\n- - - -\nA - P -", None, "line 1 is read as a comment"),
        ("M43\nPOT2\nW13\nG23\nP31", None, "line 2: the gold count is 2, but the map has 1"),
        ('Number of Pits: 2\n{"map": ["WG--", "----", "--P-"]}', None, "line 1: the pit count is 2"),
        ("4 3\n0 2\n1 2\n1\n2 0\n3 1", None, "ignored the pits from line 6 on"),
        ("00W\n01G\n20E\n22P\n12B\n21B\n23B\nexit", "top-down", "no size, and is read as 4x3"),
        ('{"map": ["WG--", "----", "--P-"], "pits": [[1, 1]]}', "top-down", "ignored the pit positions"),
    ],
)
def test_what_is_read_with_a_warning(text, orientation, warning):
    with pytest.warns(UserWarning, match=f"^cave: .*{warning}"):
        assert read(text, orientation) == CAVE


def test_a_blank_last_column_is_squares_only_in_a_csv_file(tmp_path):
    for name in "cave.csv", "cave.txt":
        (tmp_path / name).write_text("W,G,,\n,,,\nA,,P,\n")
    with pytest.warns(UserWarning, match="so the board is 4x3") as caught:
        assert World.read(tmp_path / "cave.csv") == CAVE
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="blank last column"):
        World.read(tmp_path / "cave.txt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("W.H_P\nG.P_G", "line 1: H_P means a healing potion; line 2: P_G means poison gas"),
        ("wall, wall\nwumpus, gold\nagent, null", "line 1: WALL means a wall"),
        ("agent, troll, troll\nwumpus, gold, null\nnull, null, null", "line 1: 'TROLL' is no cell"),
        ("agent, null, void\nwumpus, gold, void", "line 1: 'VOID' is no cell"),
        ("GAS 1 2\nNEW 4\nW 2 2\nG 3 3", "line 1: GAS means poison gas"),
        ("bat(room(1, 2)).\nwumpus(room(2, 2)).\ngold(room(3, 3)).", "line 1: BAT means a bat"),
        ("*DD*\nW*G*\n****\n****\n100\n4 3", "line 1: D means a wall"),
        ("-XY-\nW-G-\n----", "line 1: 'X' is no cell"),
        (".W.G\n#..P\n....", "line 2: # here looks like a wall"),
        ("#####\n#W.G#\n#...#\n#####", "line 2: # here looks like a wall"),
        ("W-G-\n---\n--P-", "line 2: this row has 3 cells"),
        ("Cave\n----\nW-G-\n--P-", "line 2: these dashes may be a row"),
        ("W - G\n- - B\nS B P", "line 3: S may be the start"),
        ("size 4\nwumpus none\nwumpus 2 2\ngold none", "line 2: it says that there is no wumpus"),
        ("M1212\nW111\nG22", r"line 2: 111 may be \(1, 11\) or \(11, 1\)"),
        ("M1212\nW014\nG22", r"line 2: the wumpus on \(0, 14\) is off"),
        ("W 4 2\nG 3 3", "line 2: .*has no size"),
        ("wumpus(room(5, 2)).\ngold(room(3, 3)).", r"line 2: .*has no size, such as 'size\(5, 5\).'"),
        ("NEW 4\nW 4 2\nG 3 3\nE 1 1", "line 4: 'e' is no keyword"),
        ("4 4\n0 2\n1 2\n0\n4 4\n0 2\n1 2\n0", "line 8: .*holds one world"),
        ('{"map": ["WG", "--"],\n"MovingWumpusMode": true}', "line 2: MOVING means a moving wumpus"),
        ('{"map": ["WG", "--"],\n"traps": [[1, 1]]}', "line 2: 'traps' is no keyword"),
        ('{"map": ["WG", "--"],\n"agent": {"x": 1, "y": 0}}', "line 2: expected a pair of numbers"),
        ('{"size": 3,\n"map": ["WG", "--"]}', "line 2: the size is 3x3, but the grid .* is 2x2"),
        ('[["W", "G"],\n["-", "-"],\n["-"]]', "line 3: this row has 1 cells"),
        ('{"map": [\n["W", "G"],\n["-"', "line 3: this is not valid JSON"),
        ('{"map": ["WG" "--"]}', r"line 1: this is not valid JSON \(Expecting ',' delimiter"),
        ('{"map": ["WG",\n"--",]}', r"line 2: this is not valid JSON \(Expecting value"),
        ('{"map": ["WG", "--"],\n}', r"line 2: this is not valid JSON \(Expecting property name"),
        ('{"map"\n["WG", "--"]}', r"line 2: this is not valid JSON \(Expecting ':' delimiter"),
        ("wumpus(1, 3).\ngold(2, 3).\nwall(X, _) :- X > 4.", "line 3: this is a Prolog rule.*'pit"),
        ("side(4).\nwumpus(1, 3).\ngold(2, 3).", r"line 1: 'side' is no Prolog fact.*'size\(4, 4\).'"),
        ("room(1, 2, [wumpus]).\nroom(2, 2, [gold]).", "line 1: Prolog facts that list the tags"),
        ("import os\nMAP = [\n['W', 'G'],\n['', ''],\n]", "line 2: this is Python code"),
        ("row;col;pit;wumpus\n1;1;0;0\n1;2;0;1", "line 1: a table with a row for each square"),
        ("4\n1 3\n2 3", "line 1: bare numbers do not say which line is which.*'wumpus 1 3'"),
        ("4 4\n1 3\n3 1 3 3\n2 3", "line 3: .*Bare numbers do not say which line is which"),
        pytest.param("W G\n" * 60_000, "line 50001: .*at most 50,000 lines", id="many lines"),
        pytest.param("[" * 500_000, "line 1: .*nested more than 20 deep", id="deep lists"),
        pytest.param('{"a":' * 100_000, "line 1: .*nested more than 20 deep", id="deep objects"),
        pytest.param("[" + "[]," * 300_000, "line 1: a world has at most", id="many values"),
    ],
)
def test_what_is_refused_by_name(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_a_folder_warns_once_of_each_kind(tmp_path):
    texts = ["4 3\n0 2\n1 2\n2\n2 0\n1 3"] * 5 + ["M43\nW13\nG23\nP31\nGO42", "WG--\n----\n--P-"]
    paths = [tmp_path / f"{n}.txt" for n in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    with pytest.warns(UserWarning) as caught:
        assert [World(**arguments) for arguments in read_worlds(paths)] == [CAVE] * 7
    pits, way_out = (str(each.message) for each in caught)
    assert re.match(r"5 files have pits beyond the wall; for example, .*0.txt: dropped", pits)
    assert way_out.startswith(f"{paths[5]}: line 5: the exit")
