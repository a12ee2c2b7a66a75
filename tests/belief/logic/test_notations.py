"""Sentences as people write them, and the game's symbols under other names."""

import json
from pathlib import Path

import pytest

from belief.logic import KnowledgeBase
from belief.logic.parser import parse
from belief.logic.sentences import text_of
from wumpus import Percept, Rules

pytest.importorskip("pysat")

CASES = Path(__file__).parents[4] / "shared" / "cases"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("R2: B1,1 ⇔ (P1,2 \u2228 P2,1) .", "B11 <=> (P12 | P21)"),
        ("R₂ : B₁,₁ ⟺ ¬P₁₂ ∧ \U0001d443₁₀,₃", "B11 <=> (~P12 & P10_3)"),
        (r"$B_{1,1} \Leftrightarrow \left( P_{12} \lor \neg{P_{2, 1}} \right)$", "B11 <=> (P12 | ~P21)"),
        (r"\top \to \mathit{Rain} \wedge \bot \\", "True ==> (Rain & False)"),
        ("\ufeff3. B[1,1] <-> P(1, 2) v P[2][1];\r\n", "B11 <=> (P12 | P21)"),
        ("(4) [A] <=> [-B + C * D]", "A <=> (~B | (C & D))"),
        ("P22vP31v~W1,3v(A)", "P22 | P31 | ~W13 | A"),
        ("(v v V) V IPv4", "(v | V) | IPv4"),
        ("NOT a AND b Or notable implies order iff TRUE", "(((~a & b) | notable) ==> order) <=> True"),
        ("If A and B, then C if and only if D", "(A & B) ==> (C <=> D)"),
        ("A only if false", "A ==> False"),
        ("A | B <== C & D", "(C & D) ==> (A | B)"),
        ("(A & B) >> (C << ~D)", "(A & B) ==> (~D ==> C)"),
        ("Implies(And(A, B | C), Not(D))", "(A & (B | C)) ==> ~D"),
        ("(Or(A, B) & Nand(A, B)) | Nor(A, B)", "((A | B) & ~(A & B)) | ~(A | B)"),
        ("Equivalent(A, B, C)", "(A <=> B) & (B <=> C)"),
        ("A xor B ⊕ C", "~(A <=> ~(B <=> C))"),
        ("(=> (and A (not B) C) (or (iff A B) D))", "(A & ~B & C) ==> ((A <=> B) | D)"),
        ("safe :- dry, ~dark.", "(dry & ~dark) ==> safe"),
        ("A --> --B /\\ C \\/ D", "A ==> ((~~B & C) | D)"),
        ("~(Exactly 2 of A,~B, (C | D))", "~(exactly 2 of A, ~B, (C | D))"),
    ],
)
def test_a_notation_has_its_usual_meaning(typed, meant):
    assert text_of(parse(typed)) == meant


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("A ^ B", r'"and" to some, and exclusive or .* write &'),
        ("L^0_{1,1}", "no superscript"),
        ("A & B >> C", "how tightly >> binds"),
        ("A >> B >> C", "how tightly >> binds"),
        ("A xor B | C", "how tightly xor binds"),
        ("A ==> B <== C", "how tightly <== binds"),
        ("A ⇔ B ⇔ C", "two readings"),
        ("KB |= A", "entailment"),
        ("A <= B", "both directions"),
        ("B11 = false", "write <=>"),
        ("B11: true", "column 4"),
        ("(iff A B C)", "takes two operands, not 3"),
        ("exactly 1 of A, B | C", "where the list"),
        ("Pit(x, y)", "subscripts are numbers"),
        ("∀x P", "no quantifiers"),
        ("A\n~B", "one at a time"),
        ("A. B.", "one at a time"),
        ("(A | B]", r"the \) for the \( in column 1"),
        ("if A B", "the 'then'"),
        ("\neg P", "Python has changed a backslash"),
        ("-1 2 0", "DIMACS file whole"),
        ("A" + " ==> A" * 101, "nest 100 levels"),
        ("if " * 999, "nest 100 levels"),
        ("Equivalent(A, " * 40 + "A" + ", A)" * 40, "1,000,000 symbols"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_unclear_is_refused_with_advice(typed, advice):
    with pytest.raises(ValueError, match=advice):
        parse(typed)


def test_a_symbol_is_one_however_its_subscripts_are_written_and_keeps_its_first_spelling():
    kb = KnowledgeBase()
    kb.tell("x_1 & P_1_2 & ~P_{1,12}")
    assert kb.ask("x1 & x_{1} & x₁ & x[1] & P12 & P1,2 & P_12 & ~P(1, 12)") is True
    assert kb.counter_model("P(11, 2)") == {"x_1": True, "P_1_2": True, "P1_12": False, "P11_2": False}


def beside_a_breeze(rules=None):
    kb = KnowledgeBase(rules or Rules.classic())
    kb.observe(Percept())
    kb.update("go_forward", Percept(breeze=True))
    return kb


def test_other_names_for_the_games_symbols_have_their_plain_meaning():
    kb = beside_a_breeze()
    true = "Breeze21 breeze_2_1 Safe12 OK_{1,2} P22vP31 L21 At(2,1) HaveArrow FacingEast wumpus_alive"
    false = "P_1_2 Pit12 pit_at_1_2 HasPit12 Wumpus[1,2] Stench11 Glitter21 L11 HaveGold FacingNorth false"
    assert {name: kb.ask(name) for name in true.split()} == dict.fromkeys(true.split(), True)
    assert {name: kb.ask(name) for name in false.split()} == dict.fromkeys(false.split(), False)
    kb.tell("~Pit22")
    assert (kb.sentences[-1], kb.ask("P31")) == ("~P22", True)

    kb.update("turn_left", Percept(breeze=True))
    kb.update("shoot", Percept(breeze=True, scream=True))
    assert kb.ask("FacingNorth & ~HaveArrow & ~WumpusAlive & (W23_before3 | W24_before3)") is True
    assert beside_a_breeze(Rules.named("uci")).ask("size4x4 ==> Wall_5_1") is True


@pytest.mark.parametrize(
    ("names", "advice"),
    [
        ("Pit55 P1 P123 p12 P0_1 L(1,1,0) L¹₁,₁ OK12_t3 W13_before7", "names no square of the 4x4 board"),
        ("notP12 NoPit12 P22orP31 P22VP31 p22vp31", "set connectives apart"),
        ("HaveArrow0 FacingEast(3) WumpusAlive_{2}", "about the present"),
        ("Breeze Stench0 Bump Scream_3", "write B12, S12 or G12"),
        ("WumpusDead", "~WumpusAlive"),
        ("Wall12 Size4x4", "these rules tell the size"),
    ],
)
def test_a_name_that_only_looks_like_the_games_is_refused(names, advice):
    kb = beside_a_breeze()
    for name in names.split():
        with pytest.raises(ValueError, match=advice):
            kb.ask(name)


def test_a_users_own_symbols_work_beside_the_games():
    kb = beside_a_breeze()
    own = ["Visited21", "x1", "A12", "P", "safe", "Grab", "Agent1", "L1", "Bat12", "Win11", "my_P12"]
    assert {kb.ask(name) for name in own} == {None}
    kb.tell(f"B21 ==> {' & '.join(own)}")
    assert {kb.ask(name) for name in own} == {True}


def test_a_dimacs_file_is_told_whole():
    kb = KnowledgeBase()
    kb.tell("\ufeffc no names\r\np cnf 3 3\r\n1 -2\r\n 3 0 2 0\r\n\r\n-3 0\r\n%\r\n0\r\n")
    assert kb.sentences == ["x1 | ~x2 | x3", "x2", "~x3"]
    kb = beside_a_breeze()
    kb.tell("c 1 Pit[2,2]\np cnf 2 2\n-1 2 0\n-2 0\n")
    assert kb.ask("P31") is True


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("p cnf 2 2\n1 0\n", "has 1 clauses"),
        ("p cnf 2 1\n1 2", "cut short"),
        ("p cnf 2 1\n1 3 0", "line 2 .* '3'"),
        ("A\np cnf 1 1\n1 0", "line 1"),
        ("c 1 A\nc 2 A\np cnf 2 1\n1 2 0", "one name to two"),
        ("p cnf 1 2\n1 0\n-1 0", "contradicts"),
    ],
)
def test_a_faulty_dimacs_file_is_refused_and_leaves_nothing(text, cause):
    kb = KnowledgeBase()
    with pytest.raises(ValueError, match=cause):
        kb.tell(text)
    assert repr(kb) == repr(KnowledgeBase())


def test_the_notations_of_public_projects():
    if not CASES.exists():
        pytest.skip("the cases (../shared/cases) are not here")
    expected = json.loads((CASES / "expected.json").read_text("utf-8"))
    cases = {name: case for name, case in expected.items() if name.startswith("logic_")}
    assert cases
    for name, case in cases.items():
        kb = KnowledgeBase(Rules.named(case["rules"]) if "rules" in case else None)
        for action, senses in case.get("percepts", ()):
            percept = Percept(**dict.fromkeys(senses, True))
            if action:
                kb.update(action, percept)
            else:
                kb.observe(percept)
        text = (CASES / name).read_text("utf-8")
        if "refuse" in case:
            with pytest.raises(ValueError, match="exclusive or"):
                kb.tell(text)
            continue
        for sentence in [text] if case.get("whole_file") else filter(str.strip, text.splitlines()):
            kb.tell(sentence)
        assert {query: kb.ask(query) for query in case["ask"]} == case["ask"], name
