"""Reading replies, and files of answers."""

import json
import math
from pathlib import Path

import pytest

from experiments.quiz import mark_answers
from experiments.quiz.answers import interpret, read_answers

pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.mark.parametrize(
    ("kind", "reply", "read"),
    [
        (
            "safe",
            '<think>{"answer": "no"}</think>```json\n{"Answer": true, "confidence": "80%"}```',
            ("yes", 0.8),
        ),
        ("safe", "Let me see. It could be no.\n**Answer:** Yes.", ("yes", None)),
        ("safe", "yes or no", (None, None)),
        ("probability", '{"answer": 0}', (0, None)),
        ("probability", " 1/4\r\n", (0.25, None)),
        ("probability", '{"answer": 1.5}', (None, None)),
        ("location", '{"answer": [2, 1]}', ("(2,1)", None)),
        ("fp", "0.333", ("1/3", None)),
        ("action", "The answer is turn left", ("TURN_LEFT", None)),
    ],
)
def test_replies_are_read_as_people_and_models_write_them(kind, reply, read):
    assert interpret({"kind": kind}, {"reply": reply}) == read


def test_the_shared_replies_are_read():
    cases = Path(__file__).parents[4] / "shared" / "cases"
    if not cases.is_dir():
        pytest.skip("the cases (../shared/cases) are not here")
    expected = json.loads((cases / "expected.json").read_text(encoding="utf-8"))
    replies = {name: case for name, case in expected.items() if name.startswith("reply_")}
    assert replies
    for name, case in replies.items():
        reply = (cases / name).read_text(encoding="utf-8")
        assert interpret(case, {"reply": reply})[0] == case["answer"], name


WRAPPINGS = [
    "Answer: {}",
    "**Final Answer:** **{}**.",
    "### Answer\n\n{}\n\n1. It follows from the breeze.",
    "The answer is: {}",
    "Answer: {}. With a breeze the answer would be 1.",
    r"Safe or not: \boxed{{{}}}, confidence: \boxed{{0.9}}",
    "Answer - {} \N{WHITE HEAVY CHECK MARK}",
    "Answer: {}\nExplanation of the answer: there is a breeze",
    "[ANSWER] {} [/ANSWER]<|im_end|>",
    "{{'reason': 'a breeze', 'answer': '{}'}}",
    "ANSWER: [{}]",
    "Answer: ({})",
    "Answer: <{}>",
    "Answer: `{}`",
    r"Answer: \({}\)",
    r"\textbf{{Answer:}} {}",
    r"So we get $\boxed{{{}}}$ in the end.",
    "The final answer is\n\\[\n\\boxed{{\\text{{{}}}}}\n\\]\nThis answer is based on the breeze.",
    "I might answer: maybe.\n<answer>\n{}\n</answer>\nI hope that helps.",
    r"<answer>\boxed{{{}}}</answer>",
    "Answer: {} (there is no breeze on (2,1), or on 2 others)",
    "Answer: {}, since there is no breeze",
    "Answer: {} because p = 0.9",
    "Answer: {} - a pit may lie there",
    "Answer: **{}** \N{EM DASH} see above",
    "Answer: {}. The answer is no surprise.",
    "{}\n\nThere is no breeze.",
    '{{"answer": "{} (see my reason)"}}',
    r'{{"reason": "\(p\)", "answer": "\boxed{{{}}}"}}',
]


@pytest.mark.parametrize(
    ("kind", "answer"),
    [("safe", "no"), ("probability", 0.25), ("location", "(3,1)"), ("fp", "1/3"), ("action", "GO_FORWARD")],
)
def test_each_kind_of_answer_is_read_in_each_wrapping(kind, answer):
    replies = [wrapping.format(answer) for wrapping in WRAPPINGS]
    assert [reply for reply in replies if interpret({"kind": kind}, {"reply": reply})[0] != answer] == []


@pytest.mark.parametrize(
    "number",
    [
        r"\frac{1}{4}",
        r"$\dfrac14$",
        r"\boxed{\frac{0.1}{0.4}}",
        r"25\%",
        "25 percent",
        "1 in 4",
        "0,25",
        ".25",
        "\N{VULGAR FRACTION ONE QUARTER}",
        "\N{ALMOST EQUAL TO} 0.25",
        "~0.25",
        "about 0.25",
        "The probability is 0.25 exactly.",
        r"\frac{7}{29} \approx 0.25",
        "P(pit on (2,2)) = 1 - 0.75 = **0.25**",
        r"\frac{0.2 \times 0.5}{0.4} = 0.25",
        "0.25 (1/4)",
        "0.25, or 25%",
        "0.25 (1 - 0.2 = 0.8 have none)",
        "0.25 (1 - 0.75)",
    ],
)
def test_a_probability_is_read_however_it_is_written(number):
    assert interpret({"kind": "probability"}, {"reply": f"Answer: {number}"})[0] == 0.25


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("safe", "Answer: yes/no"),
        ("safe", "Answer: yes (or no)"),
        ("safe", "Answer: yes, or maybe not"),
        ("safe", "Answer: yes... wait, actually no"),
        ("safe", "Answer: not yes"),
        ("safe", "Answer: yes?"),
        ("safe", "Answer: no idea"),
        ("safe", "Answer: yes\nAnswer: I cannot tell"),
        ("safe", r"\boxed{yes} or \boxed{no}"),
        ("safe", "yes\nno"),
        ("safe", "<answer>yes</answer> or <answer>no</answer>"),
        ("safe", '{"options": [{"answer": "yes"}, {"answer": "no"}]}'),
        ("safe", "No breeze lies beside it."),
        ("safe", r"<think>\boxed{yes}"),
        ("probability", "Answer: 0.2 or 0.4"),
        ("probability", "Answer: 0.2 - 0.4"),
        ("probability", "Answer: 0.2 (0.7)"),
        ("probability", "Answer: between 0.2 and 0.4"),
        ("probability", "Answer: 1/2 = 0.9"),
        ("probability", "Answer: 1 - P(safe)"),
        ("probability", "Answer: 1 - (4/5)^2"),
        ("probability", "Answer: <0.1"),
        ("probability", "Answer: -0.2"),
        ("probability", "Answer: 1/0"),
        ("probability", "Answer: unknown, as fp = 0.8"),
        ("probability", "1. There is a breeze."),
        ("probability", "My answer:\n1. There is a breeze.\n2. So it is unclear."),
        ("location", "Answer: (2,1), (1,2)"),
        ("location", "Answer: (2,1,3)"),
        ("location", "(2,1): a breeze\n(1,2): a stench"),
        ("action", "Answer: TURN_LEFT or TURN_RIGHT"),
    ],
)
def test_a_reply_with_no_one_answer_stays_unreadable(kind, reply):
    assert interpret({"kind": kind}, {"reply": reply})[0] is None


@pytest.mark.parametrize("piece", ["answer: ", r"\boxed{", "<answer>", "(", "\\", "\n", " ", "1,", "{}"])
def test_a_reply_that_never_ends_is_unreadable(piece):
    assert interpret({"kind": "safe"}, {"reply": piece * 20_000}) == (None, None)


QUESTIONS = [
    {
        "id": name,
        "kind": kind,
        "answer": answer,
        "difficulty": "easy",
        "chance": 0.5,
        "history": [{"percept": []}],
    }
    for name, kind, answer in [("q1", "safe", "yes"), ("q2", "location", "(1,2)"), ("q3", "probability", 0.5)]
]
CLEAN = 'id,model,answer,confidence,error\nq1,Anna,yes,0.9,\nq2,Anna,"(1,2)",,\nq3,Anna,0.5,,\n'


def marks_of(text, name="a.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return mark_answers(QUESTIONS, read_answers(Path(name)))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",\n", ",False\n"),
        CLEAN.replace(",\n", ",0\n"),
        CLEAN.replace(",\n", ",n/a\n"),
        CLEAN.replace(",,", ",n/a,"),
        CLEAN.replace("q2,Anna", "q2 ,Anna\xa0"),
        CLEAN.replace("0.5", "5E-01").replace("0.9", "0.9E+00"),
        CLEAN.replace("0.5", '"0,5"').replace("0.9", "90%"),
        f"Quiz 3, week 2\n\n{CLEAN}",
        "sep=;\nID;Model;Answer;Confidence\nq1;Anna;yes;0,9\nq2;Anna;(1,2)\n;;;\nq3;Anna;0,5;\n",
        'id,model,answer,reply\nq1,Anna,NA,"{""answer"": ""yes"",\n""confidence"": 0.9}"'
        "\nq2,Anna,1 2\nq3,Anna,1/2",
    ],
    ids=range(10),
)
def test_a_csv_as_people_save_it_gives_the_clean_files_marks(text):
    clean = marks_of(CLEAN)
    assert clean[["model", "status", "stated"]][:3].to_numpy().tolist() == [
        ["Anna", "right", stated] for stated in (0.9, 1.0, 0.5)
    ]
    assert marks_of(text).equals(clean)


def test_answers_in_json_or_from_pandas_are_tidied_like_a_csv():
    answers = [
        {"id": "q1", "model": "Anna ", "answer": "yes", "confidence": 0.9, "error": "False"},
        {"id": "q2", "model": "Anna", "answer": math.nan, "reply": "(1,2)", "error": math.nan},
        {"id": "q3", "model": "Anna", "answer": 0.5, "confidence": "n/a", "error": False},
    ]
    assert mark_answers(QUESTIONS, answers).equals(marks_of(CLEAN))
    assert marks_of(json.dumps(answers), "a.json").equals(marks_of(CLEAN))


@pytest.mark.parametrize("error", ["True", "503", "timed out"])
def test_an_error_is_a_fault(error):
    assert marks_of(f"id,answer,error\nq1,yes,{error}")["status"][0] == "fault"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,answer\nq1,yes\nq2,(1,2)", "line 3 has more cells .*double quotes"),
        ("id,answer,confidence\nq3,0,5,", "line 2 has more cells .*double quotes"),
        ("id,answer,confidence\nq1,yes\nq2,(1,2)", r"line 3 has \(1,2\) .*double quotes"),
        ("id,answer,confidence\nq1,yes,0.9\nq3,0,5", "line 3 has 0,5 .*double quotes"),
        ("id,answer,model\nq3,0,5", "line 2 has 0,5 .*double quotes"),
        ("id,answer,confidence,error\nq1,yes,0,9", "line 2 has 0,9 under confidence"),
        ("id,answer,confidence\nq1,yes,high", "line 2 of a.csv has 'high' for confidence"),
        ("id,answer,answer\nq1,yes,no", "two columns named answer"),
        ("id,answer\n,yes", "line 2 of a.csv has no id"),
        ("question,answer\nq1,yes", "no line of it names the columns"),
        ("id,guess\nq1,yes", "has no answers"),
    ],
)
def test_a_csv_that_could_be_misread_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        marks_of(text)


@pytest.mark.parametrize("rows", ["q1,yes,0.9\nq3,0,1", "q1,yes,90\nq3,0,75", "q3,0, 5"])
def test_an_answer_of_0_and_its_confidence_are_no_decimal(rows):
    assert marks_of(f"id,answer,confidence\n{rows}")["answer"][2] == 0
