import math

import pytest

from experiments.results.csv_table import flag_in, is_missing, read_number, read_string, read_tables

READERS = {"answer": read_string, "confidence": read_number}


def rows_in(text, **options):
    return [row for table in read_tables(text, ["id"], READERS, **options) for row in table.rows()]


@pytest.mark.parametrize(
    "text",
    [
        'id,answer,confidence\nq1,"(1,2)",0.5\nq2,no,1\n',
        'My answers\n\n ID , Answer ,Confidence\n q1 , "(1,2)", 50%\n\n,,\n# the last\nq2,no\xa0,1',
        "sep=;\nid;answer;confidence\nq1;(1,2);0,5\nq2;no;1\n",
        'id,answer,confidence,,\nq1,"(1,2)","0,5",,\nq2,no,1,,\n',
        ',id,answer,confidence\n0,q1,"(1,2)",1/2\nconfidence\tid\tanswer\n1\tq2\tno\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert [cells for _, cells in rows_in(text)] == [
        {"id": "q1", "answer": "(1,2)", "confidence": 0.5},
        {"id": "q2", "answer": "no", "confidence": 1},
    ]


@pytest.mark.parametrize("row", ["q2,(1,2),0.5", "q2,0,5,", "q2,no,0,5", "q2" + ",x" * 40])
def test_a_row_with_too_many_cells_is_refused_by_its_line(row):
    with pytest.raises(ValueError, match=r"line 5 has more cells than the header; .* needs double quotes"):
        rows_in(f'Title\nid,answer,confidence\nq1,"two\nlines",1\n{row}\nq3,no,1\n')


def test_a_cell_under_no_name_is_refused_unless_the_table_may_be_padded():
    text = "id,answer,\nq1,0,5\n"
    with pytest.raises(ValueError, match="line 2 has more cells"):
        rows_in(text)
    assert rows_in(text + "q2,1,,,\n", padded=True) == [
        (2, {"id": "q1", "answer": "0"}),
        (3, {"id": "q2", "answer": "1"}),
    ]


def test_a_quoted_cell_may_hold_lines_that_look_like_a_header():
    rows = rows_in('id,answer\nq1,"As CSV:\nid,answer\nq1,yes"\nq2,no\n')
    assert rows == [
        (2, {"id": "q1", "answer": "As CSV:\nid,answer\nq1,yes"}),
        (5, {"id": "q2", "answer": "no"}),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,confidence\nq1,1\nq2,high\n", "line 3 has 'high' for confidence: it is no number"),
        ("id;confidence\nq1;0.5\nq2;0,5\n", "line 3 has '0,5' for confidence: .* decimal mark"),
        ("id,answer,Answer\nq1,a,b\n", "two columns named answer"),
        ('id,answer\nq1,"no\n', "cut short or damaged"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        rows_in(text)


def test_a_text_with_no_header_has_no_table_and_a_header_alone_has_no_rows():
    assert read_tables("valid,answer\n1,2\n", ["id"], READERS) == []
    (table,) = read_tables("id,answer", ["id"], READERS)
    assert list(table.rows()) == []


def test_flags_and_missing_values():
    cells = ("False", " FALSCH", "0.0", "yes", "", "timeout")
    assert [flag_in(cell) for cell in cells] == [False, False, False, True, None, None]
    assert [is_missing(cell) for cell in ("n/a", " NaN ", "", "0", "no")] == [True, True, True, False, False]
    assert math.isnan(read_number("N/A", "."))
