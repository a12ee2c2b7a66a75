"""Tell, ask and prove, on sentences that have nothing to do with the game."""

import itertools

import numpy as np
import pytest

from belief.logic import KnowledgeBase
from tests.belief.logic.proofs import check_proof

pytest.importorskip("pysat")

MEANINGS = {
    "&": np.logical_and,
    "|": np.logical_or,
    "==>": lambda a, b: ~a | b,
    "<=>": np.equal,
}
TRUTH_TABLE = dict(zip("ABCDE", np.array(list(itertools.product([False, True], repeat=5))).T, strict=True))


def random_sentence(rng, depth):
    """Its text, and its column of the truth table."""
    if not depth or rng.random() < 0.15:
        name = rng.choice(list(TRUTH_TABLE))
        text, column = str(name), TRUTH_TABLE[name]
    else:
        (a, left), (b, right) = random_sentence(rng, depth - 1), random_sentence(rng, depth - 1)
        connective = rng.choice(list(MEANINGS))
        text, column = f"({a} {connective} {b})", MEANINGS[connective](left, right)
    return (f"~{text}", ~column) if rng.random() < 0.3 else (text, column)


def test_entailment_counter_models_and_proofs_agree_with_truth_tables():
    answers = set()
    for seed in range(150):
        rng, kb, models = np.random.default_rng(seed), KnowledgeBase(), np.ones(32, bool)
        for text, column in [random_sentence(rng, 2 + seed % 5) for _ in range(3)]:
            if (models & column).any():
                kb.tell(text)
                models &= column
            else:
                with pytest.raises(ValueError, match="contradicts"):
                    kb.tell(text)
        query, column = random_sentence(rng, seed % 4)
        expected = True if column[models].all() else None if column[models].any() else False
        answers.add(expected)
        assert kb.ask(query) is expected
        if expected:
            assert kb.counter_model(query) is None
            check_proof(kb.prove(query))
        else:
            rows = np.all([TRUTH_TABLE[name] == value for name, value in kb.counter_model(query).items()], 0)
            assert (models & ~column)[rows].all()
            with pytest.raises(ValueError, match="not entailed"):
                kb.prove(query)
    assert answers == {True, False, None}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("~A & B | C ==> D <=> E", "((((~A) & B) | C) ==> D) <=> E"),
        ("A ==> B ==> C", "A ==> (B ==> C)"),
        ("B1,1 \u21d4 (\u00acP1_2 \u2228 P21)\u00a0\u2227 True", "B11 <=> (~P12 | P21)"),
        ("A->B\r\n", "A ==> B"),
    ],
)
def test_precedence_and_spellings(typed, meant):
    assert KnowledgeBase().ask(f"({typed}) <=> ({meant})") is True


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("A & & B", 5),
        ("(A | B", 7),
        ("A B", 3),
        ("", 1),
        ("A)", 2),
        ("A and or B", 7),
        ("exit('A')", 5),
        ("(" * 999, 102),
    ],
)
def test_a_syntax_error_points_at_its_place(text, column):
    with pytest.raises(ValueError, match=f"column {column}:") as error:
        KnowledgeBase().tell(text)
    if column < 40:
        assert str(error.value).splitlines()[-1].index("^") == column + 3


def test_a_long_chain_of_biconditionals_does_not_explode():
    kb = KnowledgeBase()
    kb.tell(" <=> ".join(f"X{i}" for i in range(90)))
    kb.tell(" & ".join(f"X{i}" for i in range(89)))
    assert kb.ask("X89") is True and len(kb.cnf()) < 10_000


def test_sentences_and_clauses_are_listed_as_text():
    kb = KnowledgeBase()
    for sentence in "B11 <=> P12 | P21", "~(A & B)", "~(A & B)", "A ==> A":
        kb.tell(sentence)
    assert kb.sentences == ["B11 <=> (P12 | P21)", "~(A & B)", "A ==> A"]
    assert kb.cnf() == ["~B11 | P12 | P21", "B11 | ~P12", "B11 | ~P21", "~A | ~B"]
    assert kb.dimacs() == (
        "c 1 B11\nc 2 P12\nc 3 P21\nc 4 A\nc 5 B\np cnf 5 4\n-1 2 3 0\n1 -2 0\n1 -3 0\n-4 -5 0\n"
    )


def test_neither_a_question_nor_a_copy_changes_what_is_known():
    kb = KnowledgeBase()
    kb.tell("A | B")
    assert kb.ask("A") is None
    other = kb.copy()
    other.tell("~B & C")
    assert (other.ask("A"), kb.ask("A"), kb.counter_model("D")["D"]) == (True, None, False)
    check_proof(kb.prove("A | B | E"))
    assert repr(kb) == "<KnowledgeBase of 1 sentences on 2 symbols>"


def test_what_is_not_entailed_gets_its_counter_model():
    kb = KnowledgeBase()
    with pytest.raises(ValueError, match="in which every symbol is false"):
        kb.prove("A")
    kb.tell(" & ".join(f"X{i}" for i in range(40)))
    with pytest.raises(ValueError, match=r"the true symbols are X0, X1, .*, X29, \.\.\.$"):
        kb.prove("A")
