"""Maps as people draw them: with numbers on the axes, and with no wumpus or no gold."""

import json
import re
from pathlib import Path

import pytest

from experiments import load
from experiments.cli import main
from wumpus import World
from wumpus.world_files.read import parse_world

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CAVE = World([(3, 1)], (1, 3), (2, 3), size=(4, 3))
NO_WUMPUS = World([(3, 1), (3, 2)], wumpuses=[], gold=(2, 2), size=(3, 2))

# For each shape that may be refused, the cause and the remedy that its message must give.
REFUSALS = {
    "csv_row_per_square": "a table with a row for each square .*'wumpus 1 3'",
    "no_wumpus_letters": "no wumpus, so the file may have been cut off.*add the line 'wumpus none'",
    "prolog_cell_tags": r"Prolog facts that list the tags of each square .*'pit\(3, 1\).'",
    "prolog_with_rules": "this is a Prolog rule.*delete the rules",
    "prolog_world_size": r"'world' is no Prolog fact .*'size\(4, 4\).'",
    "prolog_zero_with_rules": "this is a Prolog rule.*delete the rules",
    "python_dict": "this is Python code .*keep only the rows",
    "unlabelled_lists": "bare numbers do not say which line is which.*'wumpus 1 3'",
}


def read(text, orientation=None):
    return World(**parse_world(text, "cave", orientation))


def test_each_collected_map_is_read_or_refused_by_its_cause():
    folder = Path(__file__).parents[4] / "shared" / "cases"
    if not folder.is_dir():
        pytest.skip("the collected inputs (../shared/cases) are not here")
    cases = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    maps = {name: case for name, case in cases.items() if not name.startswith(("logic", "reply", "belief"))}
    assert maps
    for name, case in maps.items():
        options = case.get("options", {})
        refusal = REFUSALS.get(re.sub(r"_\d+\.\w+$", "", name))
        if refusal:
            assert "refuse" in case or "refusal_allowed" in case
            with pytest.raises(ValueError, match=rf"{name}: line \d+: .*{refusal}"):
                World.read(folder / name, **options)
        else:
            meant = {key: case[key] for key in ("size", "pits", "wumpuses", "golds", "start")}
            assert World.read(folder / name, **options) == World(**meant), name


@pytest.mark.parametrize(
    "text",
    [
        "3| W | G |   |   |\n2|   |   |   |   |\n1|   |   | P |   |\n   1   2   3   4",
        "   +---+---+\n 3 | W | G | | |\n   +---+---+\n 2 | | | | |\n 1 | A | | P | |\n 1 2 3 4",
        "|   | 1 | 2 | 3 | 4 |\n|---|---|---|---|---|\n| 3 | W | G | | |\n| 2 | | | | |\n| 1 | | | P | |",
        "3 W G - -\n2 - - - -\n1 A - P -\n  1 2 3 4",
        "  0 1 2 3\n2 W G . .\n1 . . . .\n0 . . P .\n  0 1 2 3",
        "3 | W G - -\n2 | - - - -\n1 | - - P -\n  +--------\n    1 2 3 4 x",
        "y\\x 1 2 3 4\n3: W G - -\n2: - - - -\n1: - - P -",
        "3 W G - - 3\n2 - - - - 2\n1 - - P - 1",
        "W G - - 3\n- - - - 2\n- - P - 1\n1 2 3 4",
        "1 2 3 4\nW G - -\n- - - -\n- - P -",
        "3 WG--\n2 ----\n1 --P-\n  1234",
        "3 WG..\n2 ....\n1 ..P.",
        ",1,2,3,4\n3,W,G,,\n2,,,,\n1,,,P,",
        "3;W;G;;;3\n2;;;;;2\n1;;;P;;1\n;1;2;3;4;",
        "3\tW\tG\t\t\n2\t\t\t\t\n1\t\t\tP\t\n\t1\t2\t3\t4",
        "My cave\nsize 4 3\n  1 2 3 4\n3 wumpus gold empty empty\n2 ok ok ok ok\n1 agent ok pit ok",
    ],
)
def test_numbers_on_the_axes_are_no_squares(text):
    assert read(text) == CAVE


def test_the_axes_keep_a_blank_top_row_and_have_two_digits():
    rows = [f"{y}," + ("W,G" if y == 10 else ",") + "," * 9 for y in range(11, 0, -1)]
    columns = "," + ",".join(map(str, range(1, 12)))
    assert read("\n".join([*rows, columns])) == World([], (1, 10), (2, 10), size=11)
    assert read("\n".join(["11,,,", *rows])) == World([], (1, 10), (2, 10), size=11)


def test_row_numbers_that_grow_down_the_page_need_an_orientation():
    text = "  1 2 3 4\n1 - - P -\n2 - - - -\n3 W G - A"
    with pytest.raises(
        ValueError, match=r"line 2: .*row 1 may be the top or the bottom.*top-down.*bottom-up"
    ):
        read(text)
    assert read(text, "bottom-up") == World([(3, 1)], (1, 3), (2, 3), (4, 3), start=(4, 3))
    assert read(text, "top-down") == World([(3, 3)], (1, 1), (2, 1), (4, 3), start=(4, 1))


def test_row_numbers_that_count_down_overrule_an_orientation():
    with pytest.warns(UserWarning, match="ignored the orientation, since the row numbers"):
        assert read("3 W G - -\n2 - - - -\n1 - - P -", "bottom-up") == CAVE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4 W G\n3 - -\n2 A P", "line 1: the rows are numbered 4, 3, 2, and should count"),
        ("4 W G\n2 - -\n1 A P", "line 1: the rows are numbered 4, 2, 1"),
        ("2 W G\n- -\n1 A P", "line 2: .*this line is no numbered row"),
        ("- -\n2 W G\n1 A P", "line 1: 2 rows are numbered, but the grid has 3"),
        ("2 W G\n1 A P\n1 2 3", "line 1: 3 columns are numbered, but the grid has 2"),
        ("1 2\n2 W G\n1 A P\n0 1", "line 4: these column numbers differ from those on line 1"),
        ("size 3\n2 W G\n1 A P\n1 2", "line 1: the size is 3x3, but the grid is 2x2"),
        ("2 W G X\n1 A P -\n1 2 3", "line 1: 'X' is no cell"),
    ],
)
def test_a_grid_that_disagrees_with_its_axes_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "3 2\n-.GB.P\nA.B.P",
        "2 - G P\n1 A - P",
        '{"size": [3, 2], "map": ["-GP", "--P"]}',
        "M32\nA11\nP31\nP32\nG22\nwumpus none",
    ],
)
def test_a_map_that_shows_that_it_is_whole_needs_no_wumpus(text):
    assert read(text) == NO_WUMPUS


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("- G P\nA - P", "put a line 'size 3x2' before it"),
        ('{"map": ["-GP", "--P"]}', "put a line 'size 3x2' before it"),
        ("NEW 3 2\nP 3 1\nP 3 2\nG 2 2\nEND", "add the line 'wumpus none' above its end"),
    ],
)
def test_another_map_with_no_wumpus_is_read_with_a_warning(text, remedy):
    with pytest.warns(UserWarning, match=f"has no wumpus; .*{remedy}"):
        assert read(text) == NO_WUMPUS
    mended = text.replace("END", "wumpus none\nEND") if "END" in text else f"size 3x2\n{text}"
    assert read(mended) == NO_WUMPUS


def test_a_map_needs_no_gold_either():
    assert read("2\nW -\nA P").golds == ()
    with pytest.warns(UserWarning, match="the grid has no gold"):
        assert read("W -\nA P").golds == ()


def test_a_list_that_may_be_cut_off_is_refused_with_a_remedy_that_works():
    with pytest.raises(ValueError, match=r"line 4: .*cut off; .*add the line 'wumpus none'"):
        read("M32\nP31\nP32\nG22")
    keys = '"size": [3, 2], "pits": [[3, 1], [3, 2]], "gold": [2, 2]'
    with pytest.raises(ValueError, match='add the key "wumpus": null'):
        read(f"{{{keys}}}", "xy")
    assert read(f'{{{keys}, "wumpus": null}}', "xy") == NO_WUMPUS


@pytest.mark.parametrize("grid", ["- G\n- P", "- P\n- -"])
def test_two_grids_with_no_wumpus_are_not_read_as_one(grid):
    with pytest.raises(ValueError, match="line 4: a second grid may start here"):
        read(f"{grid}\n\n{grid}")


def test_run_names_the_rule_that_plays_a_map_with_no_wumpus(empty_folder, capsys):
    Path("cave.txt").write_text("3\n- - P\n- - P\nA G -\n")
    command = ["run", "--world", "cave.txt", "--agent", "kba", "--workers", "1", "--out", "results.csv"]
    assert main(command) != 0
    (flags,) = re.findall("it has 0 wumpuses, not 1; to play it, add (.*)", capsys.readouterr().err)
    assert not main(command + flags.split())
    assert load("results.csv")["outcome"].tolist() == ["gold"]
