"""Tell, ask and prove, on sentences that have nothing to do with the game."""

import itertools

import numpy as np
import pytest

from belief.logic import KnowledgeBase, propositional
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
    elif rng.random() < 0.12:
        texts, columns = zip(
            *(random_sentence(rng, depth // 3) for _ in range(rng.integers(1, 5))), strict=True
        )
        n = rng.integers(4)
        text, column = f"(exactly {n} of {', '.join(texts)})", np.sum(columns, axis=0) == n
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


def models_of(kb):
    """Which rows of the truth table the knowledge base allows."""
    rows = zip(*TRUTH_TABLE.values(), strict=True)
    return [
        not kb.entails(
            " | ".join(f"~{name}" if value else name for name, value in zip("ABCDE", row, strict=True))
        )
        for row in rows
    ]


def test_all_that_it_prints_reads_back_with_the_same_models():
    n_with_auxiliaries = 0
    for seed in range(60):
        text, column = random_sentence(np.random.default_rng(seed), 1 + seed % 6)
        if not column.any():
            continue
        kb = KnowledgeBase()
        kb.tell(text)
        n_with_auxiliaries += "Aux" in "".join(kb.cnf())
        for printed in kb.sentences, kb.cnf(), [kb.dimacs()]:
            assert models_of(told(printed)) == column.tolist(), seed
    assert n_with_auxiliaries > 10


def told(sentences):
    kb = KnowledgeBase()
    for sentence in sentences:
        kb.tell(sentence)
    return kb


def test_an_auxiliary_symbol_is_never_one_of_the_users():
    choices = " | ".join(f"(A{i} & B{i})" for i in range(7))
    assert "Aux_15" in "".join(told([choices]).cnf())
    kb = told([choices, "~Aux_15"])
    assert told(kb.cnf()).ask("A6 ==> A0 | A1 | A2 | A3 | A4 | A5") is None
    other = told(["~Aux_15", told([choices]).dimacs()])
    assert other.ask("A0 | A1 | A2 | A3 | A4 | A5") is None


def test_the_deepest_sentence_reads_back():
    kb = told([" ==> ".join(f"X{i}" for i in range(101)), "~" * 100 + "A"])
    assert told(kb.sentences).sentences == kb.sentences


def test_tell_refuses_just_what_leaves_no_model():
    for seed in range(40):
        rng, kb, models = np.random.default_rng(seed), KnowledgeBase(), np.ones(32, bool)
        for text, column in [random_sentence(rng, 2) for _ in range(20)]:
            if (models & column).any():
                kb.tell(text)
                models &= column
            else:
                with pytest.raises(ValueError, match="contradicts"):
                    kb.tell(text)
        assert models_of(kb) == models.tolist()


def test_a_long_chain_is_told_without_the_solver_and_proved_in_few_calls(monkeypatch):
    monkeypatch.setattr(propositional, "new_solver", None)
    kb = told([*(f"X{i} ==> X{i + 1}" for i in range(3000)), "X0"])
    calls = []
    solve = propositional.Effort.solve
    monkeypatch.setattr(propositional.Effort, "solve", lambda *args: calls.append(1) or solve(*args))
    assert len(kb.prove("X1500")) == 3 * 1500 + 3 and len(calls) < 50
    with pytest.raises(ValueError, match="short enough to read"):
        kb.prove("X3000")


def test_no_premise_of_a_proof_can_be_dropped():
    for seed in range(30):
        rng, kb = np.random.default_rng(seed), KnowledgeBase()
        while True:
            clause = " | ".join(
                f"{rng.choice(['', '~'])}X{i}" for i in rng.choice(8, 3 - seed % 2, replace=False)
            )
            if kb.entails(f"~({clause})"):
                break
            kb.tell(clause)
        proof = kb.prove(f"~({clause})")
        check_proof(proof)
        premises = [step.sentence for step in proof if not step.sources]
        for dropped in premises:
            assert told(premise for premise in premises if premise != dropped).ask(dropped) is False


@pytest.mark.parametrize("n", [0, 3, 4, 9, 10])
def test_a_large_count_inside_a_sentence_holds_at_just_that_number(n):
    kb = told([f"A <=> (exactly {n} of {', '.join(f'X{i}' for i in range(9))})"])
    for reader in kb, told(kb.cnf()):
        for n_true in range(10):
            values = " & ".join(f"X{i}" if i < n_true else f"~X{i}" for i in range(9))
            assert reader.ask(f"{values} & A") is (None if n_true == n else False)
            assert reader.entails(f"{values} ==> A") == (n_true == n)


def test_counting_over_too_many_cases_is_refused():
    symbols = [f"X{i}" for i in range(60)]
    kb = told([f"exactly 30 of {', '.join(symbols)}"])
    assert kb.ask(kb.sentences[0]) is True
    with pytest.raises(ValueError, match="short enough to read"):
        kb.prove(kb.sentences[0])
    with pytest.raises(ValueError, match="too many cases"):
        kb.tell(f"exactly 29 of {', '.join(symbols)}")
    assert len(kb.sentences) == 1 and kb.ask("X1") is None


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
