"""A belief as text. The pictures are tested with the board's, in tests/wumpus."""

import re

from belief import WumpusBelief
from belief.views import percent
from wumpus import Percept, Rules

CALM, BREEZE, STENCH = Percept(), Percept(breeze=True), Percept(stench=True)
TEXTBOOK = {(1, 1): CALM, (2, 1): BREEZE, (1, 2): STENCH}


def cells_of(belief):
    rows = re.split(r"\n?\s*\+[-+]+\n", str(belief))[1:-1]
    return {
        (x, len(rows) - i): " ".join(" ".join(cell).split())
        for i, row in enumerate(rows)
        for x, cell in enumerate(zip(*(line.split("|")[1:-1] for line in row.split("\n")), strict=True), 1)
        if "".join(cell).strip()
    }


def test_the_printed_map_is_the_textbooks():
    def drawn(percepts):
        return cells_of(WumpusBelief.from_squares(percepts, Rules.classic()))

    early = {(1, 1): "V OK", (2, 1): "A OK B", (1, 2): "OK", (2, 2): "P?", (3, 1): "P?"}
    assert drawn({(1, 1): CALM, (2, 1): BREEZE}) == early
    assert drawn({(1, 1): STENCH}) == {(1, 1): "A OK S", (1, 2): "W?", (2, 1): "W?"}
    assert drawn(TEXTBOOK | {(2, 2): CALM, (2, 3): Percept(True, True, True)}) == {
        **{(1, 1): "V OK", (2, 1): "V OK B", (1, 2): "V OK S", (2, 2): "V OK", (2, 3): "A OK B S G"},
        **{(3, 2): "OK", (1, 3): "W!", (3, 1): "P!", (3, 3): "P?", (2, 4): "P?"},
    }


def test_a_mark_needs_a_question_mark_unless_it_holds_on_every_path():
    belief = WumpusBelief.from_squares({(1, 1): CALM}, Rules.classic(fp=0.8))
    belief.update("go_forward", BREEZE)
    assert cells_of(belief) == {
        **{(1, 1): "V OK", (2, 1): "A? OK", (1, 2): "A? OK"},
        **{(3, 1): "P?", (2, 2): "P?", (1, 3): "P?"},
    }


def test_a_near_certainty_is_never_rounded_to_a_certainty():
    assert [percent(chance) for chance in (0, 0.004, 0.126, 0.996, 1)] == ["0", "<1", "13", ">99", "100"]
