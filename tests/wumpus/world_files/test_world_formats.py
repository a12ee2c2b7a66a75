import gzip
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

from wumpus import Rules, World
from wumpus.world_files.read import parse_world

TEXTBOOK = World(pits=[(3, 1), (3, 3), (4, 4)], wumpus=(1, 3), gold=(2, 3))
OURS = World(pits=[(2, 1), (3, 2)], wumpus=(1, 2), gold=(3, 2), size=(3, 2))
TEXTS = {
    "keywords": "size 3 2\nwumpus 1 2\ngold 3 2\npit 2 1\npit 3 2\n",
    "numbers": "3\t2\n0\t1\n2\t1\n2\n1\t0\n2\t1\n",
    "grid": "W  -  PG\nA  P  -\n",
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "cave.txt").write_bytes(text.encode(encoding))
        return World.read(tmp_path / "cave.txt")

    return read


def test_the_sample_files_hold_the_textbooks_world(reference):
    samples = [path for path in (reference.parent / "worlds").iterdir() if path.is_file()]
    assert [World.read(path) for path in samples] == [TEXTBOOK] * 4


@pytest.mark.parametrize("format", TEXTS)
def test_what_is_written(format, tmp_path):
    OURS.write(tmp_path / "cave", format)
    assert (tmp_path / "cave").read_text() == TEXTS[format]


def test_a_dotted_grid_has_the_size_and_the_percepts(tmp_path):
    World([(3, 1)], (1, 3), (2, 3), size=3).write(tmp_path / "cave", "dots")
    assert (tmp_path / "cave").read_text() == "3\nW.GS.-\nS.-.B\nA.B.P\n"


@pytest.mark.parametrize("format", TEXTS)
def test_any_world_comes_back_whole_or_is_refused(format, tmp_path):
    rng, path, n_written = np.random.default_rng(0), tmp_path / "cave", 0
    for n in range(300):
        size = tuple(rng.integers(2, 6 if n else 129, 2).tolist())
        world = World.random(Rules(size=size, pit_probability=rng.random(), random_start=n % 3 == 2), rng)
        try:
            world.write(path, format)
        except ValueError as error:
            assert format != "keywords" and "use format='keywords'" in str(error)
        else:
            assert World.read(path) == world
            n_written += 1
    assert n_written >= 200


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("n_wumpuses", range(3))
@pytest.mark.parametrize("n_golds", range(3))
@pytest.mark.parametrize("format", [*TEXTS, "dots"])
def test_any_number_of_wumpuses_and_golds_comes_back_or_is_refused(format, n_wumpuses, n_golds, tmp_path):
    world = World([(2, 1)], wumpuses=[(1, 3), (2, 1)][:n_wumpuses], golds=[(1, 1), (1, 3)][:n_golds], size=3)
    if format != "numbers" or n_wumpuses == n_golds == 1:
        world.write(tmp_path / "cave", format)
        assert World.read(tmp_path / "cave") == world
    else:
        with pytest.raises(ValueError, match="use format='keywords'"):
            world.write(tmp_path / "cave", format)


DISGUISES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "upper": str.upper,
    "lower": str.lower,
    "tabs": lambda text: re.sub(" +", "\t", text),
    "spaces": lambda text: text.replace("\t", "   "),
    "hard spaces": lambda text: text.replace(" ", "\xa0"),
    "commas": lambda text: re.sub("[ \t]+", ",", text),
    "a spreadsheet's padding": lambda text: re.sub("[ \t]+", ";", text).replace("\n", ";;\n") + ";;;\n",
    "comments": lambda text: "# pit 1 1\n" + text.replace("\n", " // P W\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "indented": lambda text: "  " + text.replace("\n", " \n  "),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("format", TEXTS)
@pytest.mark.parametrize("disguise", DISGUISES)
def test_how_a_file_is_saved_changes_nothing(format, disguise, read):
    assert read(DISGUISES[disguise](TEXTS[format])) == OURS


@pytest.mark.parametrize("format", TEXTS)
@pytest.mark.parametrize(
    "title",
    [
        "Wumpus world 1",
        "Gold rush",
        "A cave",
        "World 4x4",
        "WUMPUS",
        "Figure 7.2",
        "Höhle",
        "Map\n=====",
        "3 pits, 1 wumpus",
        "Wumpus 2",
        "Lab 2 - map A",
        "--- my cave ---",
        "Size 4 cave",
        "Wumpus, gold, pits",
        "Safe start",
        "New 5",
        "Wumpus10",
        "Wumpus 4x4",
        "[My cave]",
    ],
)
def test_a_title_changes_nothing(format, title, read):
    assert read(f"{title}\n{TEXTS[format]}") == read(f"{title}\n{TEXTS[format]}", "utf-16") == OURS


@pytest.mark.parametrize(
    "text",
    [
        "3 2\nW.-.GP\nS.P.-",
        "size 3x2\nW,_,PG\n_,P,_",
        "W,,PG\nA,P,",
        "+---+---+---+\n| W |   |P,G|\n+---+---+---+\n| A | P |   |\n+---+---+---+",
        "W \N{EN DASH} PG\nA P \N{EN DASH}",
        "pit (2, 1)\npit: 3,2\nGold = 3 2\nwumpus 1 2\nsize 3x2\npit 2 1",
    ],
)
def test_other_ways_to_write_the_same_world(text, read):
    assert read(text) == OURS


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("..W\nG..\n.P.", "- - W\nG - -\n- P -"),
        ("W..\nG..\n...", "W - -\nG - -\n- - -"),
        ("W.G\n...\nA.P", "W - G\n- - -\nA - P"),
        (". W .\nPG . .\n. . .", "- W -\nPG - -\n- - -"),
        ("size 4 2\nW..G\nA.P.", "W - - G\nA - P -"),
        ("size 3 2\nW..G\nA.P.", "W - G\nA P -"),
        ("W..PG\nA.P.", "W - PG\nA P -"),
        ("W.G\nA.P", "W G\nA P"),
        ("W,,G\n,,\nA,P,", "W - G\n- - -\nA P -"),
        ("W,,G\n;;\nA,P,", "W - G\nA P -"),
        ("W;;G\n;;\n;P;", "W - G\n- - -\n- P -"),
        ("W\t\tG\n\t\t\nA\tP\t", "W - G\n- - -\nA P -"),
        ("W\t\tG\t-\nA\tP\t\t", "W - G -\nA P - -"),
        ("W\t\t-\tG\nA\t-\t\tP", "W - G\nA - P"),
        ("W||G\n||\n|P|", "W - G\n- - -\n- P -"),
        ("|W| |G| |\n| | | | |", "W - G -\n- - - -"),
        ("W,-,G,\n,,,\nA,P,-,\n,,,", "W - G\nA P -"),
        ("W,,G,-\nA,P,,", "W - G -\nA P - -"),
        ("4 2\nW,,G,\nA,P,,", "W - G -\nA P - -"),
        ("3 2\nW,,G,\n,,,\nA,P,,\n,,,", "W - G\nA P -"),
        ("3\n,,\nW,,G\nA,P,", "- - -\nW - G\nA P -"),
    ],
)
def test_no_empty_square_is_lost_or_made_up(text, plain, read):
    assert read(text) == read(text.replace("\n", "\r\n") + "\r\n", "utf-16") == read(plain)


@pytest.mark.parametrize("separator", ",;|\t")
def test_any_sheet_with_blank_squares_comes_back_whole_or_is_refused(separator, read, tmp_path):
    rng, n_read = np.random.default_rng(2), 0
    for _ in range(200):
        width, height = rng.integers(3, 6, 2).tolist()
        world = World.random(Rules(size=(width, height), pit_probability=0.2), rng)
        world.write(tmp_path / "plain", "grid")
        rows = (tmp_path / "plain").read_text().splitlines()
        sheet = "\n".join(separator.join(row.split()).replace("-", "") for row in rows)
        assert read(f"size {width} {height}\n{sheet}") == world
        try:
            assert read(sheet) == world
            n_read += 1
        except ValueError as error:
            assert "may be part of the board" in str(error)
    assert 80 < n_read < 200


def test_pits_beyond_the_wall_in_number_lines_are_dropped_by_name(read):
    with pytest.warns(UserWarning, match=r"cave.txt: dropped .* \(1, 2\) on line 6$"):
        assert read("3 2\n0 1\n2 1\n3\n1 0\n1 2\n2 1") == OURS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("just some\nwords here", "line 2: .*no keyword lines"),
        ("\x00\x01\x02\x00\x00\x00", "not a text file"),
        ("size 100000\nwumpus 1 2\ngold 2 2", "line 1: .*100,000 x 100,000"),
        ("100000 100000\n1 1\n2 2\n0", "line 1: .*100,000 x 100,000"),
        ("100000\nW G\nA -", "line 1: .*100,000 x 100,000"),
        ("size 4\nwumpus 1 2\ngold 5 2", r"line 3: the gold on \(5, 2\) is off the 4x4 board"),
        ("size 4\nwumpus 0 2\ngold 2 2", "line 2: .*count from 1"),
        ("size 4\nwumpus 1 2\nwumpus 1 2\ngold 2 2", "line 3: a second wumpus on one square; .* line 2"),
        ("size 4\n\nwumpus 1 2", "line 3: .*has no gold"),
        ("wumpus 1 2\ngold 2 2", "has no size"),
        ("pti 3 1\nsize 4\nwumpus 1 2\ngold 2 2", "line 1: 'pti' is no keyword"),
        ("pit 3 x\nsize 4\nwumpus 1 2\ngold 2 2", "line 1: expected 'pit x y'"),
        ("size 4\nwumpus 1 2\ngold 2 2\npit 1 1", "line 4: a pit cannot be on the start"),
        ("size 4\nwumpus 1 2\ngold 2 2.5", "line 3: expected"),
        ("4 4\n0 2\n1 2\n3\n2 0", "line 4: it announces 3 pits, but 1 follow"),
        ("4 4\n0 2\n1 2", "line 3: .*no pit count"),
        ("4 4\n0 2\n1 2\n1\n-1 0", "line 5: .*off the"),
        ("- - X\nW G -\nA - -", "line 1: 'X' is no cell"),
        ("- PTI -\nW G -\nA - -", "line 1: 'PTI' is no cell"),
        ("- -\nW G -\nA - -", "line 1: this row has 2 cells, and others have 3"),
        ("4\nW G\nA -", "line 1: the size is 4x4, but the grid is 2x2"),
        ("W - P_G\nA - -", "line 1: P_G means poison gas"),
        ("W.G.H_P\nA.-.p_g", "line 2: P_G means poison gas"),
        ("|W||G\n|A|P|", "line 1: the blank first column"),
        ("W\t\tG\nA\t\tP", "line 1: a blank between tabs"),
        ("W,,G,\nA,P,,", "line 1: the blank last column may be .* write - in one"),
        ("W||G|\nA|P||", "line 1: the blank last column"),
        (",W,-,G\n,A,P,-", "line 1: the blank first column"),
        (",,\nW,,G\nA,P,", "line 1: this blank row may be .* a spreadsheet's empty row"),
        ("W,,G\nA,P,\n,,", "line 3: this blank row"),
        ("W..G\nA.P.", "line 1: a dot may be .* 4 or 3 wide.*'size 4 2'"),
        ("-" * 160 + "W\n" + "-" * 160 + "G", "line 1: .*161 x 2"),
        ('{"pits": []}', "JSON"),
        ("W G\nAP -", "line 2: a pit cannot be on the start"),
    ],
)
def test_a_wrong_file_gets_its_name_line_and_cause(text, cause, read):
    with pytest.raises(ValueError, match=f"cave.txt: .*{cause}"):
        read(text)


@pytest.mark.parametrize("n_rows", range(2, 7))
@pytest.mark.parametrize("ending", [" \n", " \r\n"])
def test_underscores_with_trailing_spaces_are_not_taken_for_utf_16(n_rows, ending, read):
    rows = ["_ W P G", *["_ _ P _"] * (n_rows - 1)]
    pits = [(3, y) for y in range(1, n_rows + 1)]
    assert read(ending.join(rows) + ending) == World(pits, (2, n_rows), (4, n_rows), size=(4, n_rows))


BINARY_FILES = {
    "an image": b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)),
    "a zipped map": gzip.compress(TEXTS["grid"].encode(), mtime=0),
    "bytes with no zero": bytes(range(1, 256)),
    "UTF-16 with no byte order mark": TEXTS["grid"].encode("utf-16-le"),
    **{f"random bytes {seed}": np.random.default_rng(seed).bytes(200) for seed in range(8)},
}


@pytest.mark.parametrize("name", BINARY_FILES)
def test_a_binary_file_is_refused_as_that(name, tmp_path):
    (tmp_path / "cave").write_bytes(BINARY_FILES[name])
    with pytest.raises(ValueError, match="cave: it is not a text file; save"):
        World.read(tmp_path / "cave")


def test_what_is_no_small_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(10**9)
    for path, cause in (tmp_path / "huge", "huge is over 2,000,000 bytes"), (tmp_path, "folder"):
        with pytest.raises(ValueError, match=cause):
            World.read(path)


def test_a_refused_write_leaves_the_old_file(tmp_path):
    OURS.write(tmp_path / "cave")
    with pytest.raises(ValueError, match="choose from"):
        TEXTBOOK.write(tmp_path / "cave", "yaml")
    assert [World.read(path) for path in Path(tmp_path).iterdir()] == [OURS]


@pytest.mark.parametrize("format", TEXTS)
def test_fuzzed_files_give_a_world_or_a_named_line(format):
    rng, n_refused = np.random.default_rng(1), 0
    scraps = [
        *"0123456789PWGASx-_.,;|#=+()\n\n\t  \r\x0c²٣é",
        "size",
        "pit",
        "heading",
        "start",
        "9" * 5000,
        "1e9",
        "-1",
    ]
    for _ in range(2000):
        text = TEXTS[format]
        for _ in range(rng.integers(1, 5)):
            at = rng.integers(len(text) + 1)
            text = (
                text[:at] + scraps[rng.integers(len(scraps))] * rng.integers(3) + text[at + rng.integers(5) :]
            )
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                World(**parse_world(text, "cave"))
        except ValueError as error:
            assert re.match(r"line \d+: |it is empty", str(error)), text
            assert len(str(error)) < 1000
            n_refused += 1
    assert 500 < n_refused < 2000
