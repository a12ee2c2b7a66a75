"""Sentences as people write them: in the textbook, on slides, in LaTeX, aima-python, SymPy, Lisp and Prolog.

The notations differ mostly in how they spell the connectives, so there is one table of spellings, and one
grammar, which is read by recursive descent. Nothing that a user types is ever evaluated as Python.

    text      [label] sentence [":-" sentence {"," sentence}] ["."]
    sentence  operand {connective operand}
              "if" sentence "then" sentence
              "exactly" number "of" operand {"," operand}
    operand   symbol, constant, "~" operand, or "(" sentence ")"
              connective "(" sentence {"," sentence} ")"        as in Or(A, B)
              "(" connective operand {operand} ")"              as in (or A B)

What means one thing to some people and another to others is refused, with what to write instead.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from belief.logic.sentences import (
    AND,
    FALSE,
    IFF,
    IMPLIES,
    NOT,
    OR,
    TRUE,
    Compound,
    Exactly,
    Sentence,
    all_of,
    any_of,
    iff,
    implies,
    negation,
    plain_name,
)
from wumpus.support.text import printable

MAX_LENGTH = 1_000_000  # characters
MAX_NESTING = 100

_ERROR_CONTEXT = 40  # characters that a syntax error shows on each side

# The parser writes these in terms of the five connectives of a sentence.
IMPLIED_BY, XOR, NAND, NOR = "<==", "xor", "nand", "nor"

# Words may be in capitals too. In a spelling of several words, _ stands for the space.
SPELLINGS = {
    NOT: "~ ! - ¬ \N{TILDE OPERATOR} \N{MINUS SIGN} not \\neg \\lnot \\sim",
    AND: "& && * /\\ ∧ · and \\land \\wedge \\&",
    OR: "| || + \\/ \N{LOGICAL OR} v or \\lor \\vee",
    IMPLIES: "==> => -> --> >> ⇒ → ⟹ ⟶ ⊃ implies only_if \\implies \\to \\rightarrow \\longrightarrow",
    IMPLIED_BY: "<== <- <-- << ⇐ ← ⟸ ⟵ \\impliedby \\gets \\leftarrow \\longleftarrow",
    IFF: "<=> <==> <-> <--> ⇔ ↔ ⟺ ⟷ ≡ iff if_and_only_if equivalent "
    "\\iff \\equiv \\leftrightarrow \\longleftrightarrow",
    XOR: "xor ⊕ ⊻ ⇎ \\oplus \\veebar",
    NAND: "nand ⊼",
    NOR: "nor ⊽",
    "True": "true \N{DOWN TACK} \\top",
    "False": "false ⊥ \\bot",
    "if": "if",
    "then": "then",
    ":-": ":-",
    ".": ". ;",
    # LaTeX's spaces, fonts and delimiters mean nothing.
    "": r"$ \( \) \[ \] \\ \, \; \! \quad \qquad \left \right \mathit \mathrm \text \textit",
}
_MEANINGS = {word: meaning for meaning, words in SPELLINGS.items() for word in words.split()}

_CONSTANTS = {"True": TRUE, "False": FALSE}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_TIGHTEST_FIRST = (AND, OR, IMPLIES, IMPLIED_BY, IFF, XOR, NAND, NOR)
# People disagree on how tightly these bind: to SymPy, A & B >> C is A & (B >> C).
_NEED_BRACKETS = (XOR, NAND, NOR, ">>", "<<")

# What to tell a user whose text has a syntax error at one of these.
_ADVICE = {
    r"\^\{?(\d|t\b)": "a symbol has no superscript; put the time in its name, as in Forward_0",
    r"\^": '^ means "and" to some, and exclusive or to aima-python and SymPy; write & for "and", or else xor',
    r"<=(?![=>])": "<= is read in both directions; write ==> or <==",
    r"(?<=\|)=|[⊨⊢]|\\models": "entailment is no connective; tell the left side, and ask the right",
    r"==?(?![=>])": "write <=> for two sentences that have the same value, and ~A to say that A is false",
    r"[∀∃]|\\forall|\\exists": "propositional logic has no quantifiers; write a sentence for each square",
    r"(?<=\w)[(\[{]": "a symbol's subscripts are numbers, as in P(1,2); there are no variables or predicates",
}
# What to tell a user whose text has a syntax error, and has one of these anywhere.
_ADVICE_ON_TEXT = {
    "\neg\\b|\vee\\b|\to\\b|\right|\bot\\b": 'Python has changed a backslash; write LaTeX as r"\\neg P"',
    r"\A(c \d|p cnf|(-?\d+ +)+0\s*\Z)": "give tell a DIMACS file whole, with its line p cnf",
}

_SUBSCRIPT_DIGITS = str.maketrans(
    "₀₁₂₃₄₅₆₇₈₉\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}", "0123456789  "
)
_UNSPACED_V = r"(?<=[\d)\]}])v(?=[~!¬(]|[A-Z][A-Za-z]*_?[\d(\[{])"  # in P22vP31
_NUMBERS = r" *\d+(?: *, *\d+)* *"
_SUBSCRIPTS = rf"(?<=\d)(?:, ?\d+)+|(?:_?\{{{_NUMBERS}\}}|\({_NUMBERS}\)|\[{_NUMBERS}\])+"
_SYMBOL = rf"[^\W\d_](?:(?!{_UNSPACED_V})\w)*(?:{_SUBSCRIPTS})?"
_SIGNS = sorted((word for word in _MEANINGS if not word[-1].isalpha()), key=len, reverse=True)
_PHRASES = [word.replace("_", r"\s+") for word in _MEANINGS if "_" in word]
_TOKEN = re.compile(
    "|".join(
        [
            r"(?P<exactly>(?i:exactly\s+\d{1,9}\s+of\b))",
            rf"(?i:{'|'.join(_PHRASES)})\b",
            _UNSPACED_V,
            rf"(?P<symbol>{_SYMBOL})",
            r"\\[A-Za-z]+",
            *map(re.escape, _SIGNS),
            r"\S",
        ]
    )
)
# R1:, Rule 1:, 1. or (1). But "B11: true" is no label on a constant.
_LABEL = re.compile(rf"[\s$]*(?:\(?\d+[.):]|{_SYMBOL}(?: \d+)?[ $]*:(?!-|\s*(?i:true|false)\W*\Z))")


def parse(text: str) -> Sentence:
    """Return the sentence in a text. From tightest to loosest, the connectives are ~, &, |, ==> and <=>.

    Raises:
        TypeError: It is not text.
        ValueError: It is too long, or has a syntax error, whose place the message shows.
    """
    if not isinstance(text, str):
        raise TypeError(f'a sentence is text, such as "B11 <=> (P12 | P21)", not {text!r}')
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a sentence may have {MAX_LENGTH:,} characters, not {len(text):,}")
    sentence = _Parser(text).whole_text()
    _check_size(sentence)
    return sentence


def symbol_in(text: str) -> str | None:
    """Return the symbol that a text spells, or None if the text is anything else."""
    tokens = list(_tokens(text.translate(_SUBSCRIPT_DIGITS), 0))
    if len(tokens) == 2 and tokens[0].is_symbol:
        return _name_of(tokens[0].text)
    return None


class _Token(NamedTuple):
    meaning: str  # a key of SPELLINGS, "symbol", "exactly" or "end"; otherwise the text itself
    text: str
    position: int

    @property
    def is_symbol(self) -> bool:
        """Whether it is a symbol where an operand is due. The letter v means "or" only between operands."""
        return self.meaning == "symbol" or self.text in ("v", "V")


def _tokens(text: str, start: int) -> Iterator[_Token]:
    """Yield the tokens of a text from a position on, and then one for its end."""
    for match in _TOKEN.finditer(text, start):
        spelling = "_".join(match[0].lower().split())
        meaning = _MEANINGS.get(spelling, match.lastgroup or match[0])
        if meaning:
            yield _Token(meaning, match[0], match.start())
    yield _Token("end", "", len(text.rstrip()))


def _name_of(text: str) -> str:
    """Return a symbol's name: P12 for P1,2, P_{1,2}, P[1,2] or P(1, 2). A name like x_1 stays as written."""
    if not text.isascii():  # slides set letters in mathematical italics
        text = "".join(unicodedata.normalize("NFKC", char) if char.isalpha() else char for char in text)
    if text.isalnum() or re.fullmatch(r"\w*[^\W\d_]_\d\w*", text):
        return text
    if re.search(r"\W", text):
        text = re.sub(r"[\W_]+", "_", text).rstrip("_")
    return plain_name(text)


class _Parser:
    """A method for each rule of the grammar. `depth` counts the brackets and negations around a place."""

    def __init__(self, text: str) -> None:
        self._text = text.translate(_SUBSCRIPT_DIGITS)
        label = _LABEL.match(self._text)
        self._tokens = _tokens(self._text, label.end() if label else 0)
        self._next = next(self._tokens)

    def whole_text(self) -> Sentence:
        sentence = self._sentence(depth=0)
        if self._take(":-"):
            sentence = implies(all_of(*self._listed(self._sentence, depth=0)), sentence)
        has_full_stop = self._take(".")
        if self._next.meaning == "end":
            return sentence
        if self._next.meaning in _CLOSING.values():
            raise self._error(f"this {self._next.text} closes nothing")
        if has_full_stop or self._text[: self._next.position].rstrip(" \t").endswith("\n"):
            raise self._error("a sentence has ended here; give several one at a time, or join them with &")
        raise self._error("expected &, |, ==> or <=>")

    def _sentence(self, depth: int) -> Sentence:
        self._check_depth(depth)
        first = self._next
        if self._take("if"):
            premise = self._sentence(depth + 1)
            self._take(",")
            if not self._take("then"):
                raise self._error(f"expected the 'then' for the 'if' in column {first.position + 1}")
            return implies(premise, self._sentence(depth + 1))
        if self._take("exactly"):
            count = Exactly(int(first.text.split()[1]), tuple(self._listed(self._operand, depth)))
            if self._next.meaning in _TIGHTEST_FIRST:
                raise self._error("brackets must show where the list after 'exactly' ends")
            return count

        operands = [self._operand(depth)]
        connectives = []
        while self._next.meaning in _TIGHTEST_FIRST:
            connectives.append(self._advance())
            operands.append(self._operand(depth))
        self._check_grouping(connectives)
        return _grouped(operands, [token.meaning for token in connectives])

    def _operand(self, depth: int) -> Sentence:
        self._check_depth(depth)
        token = self._next
        if token.is_symbol:
            return _name_of(self._advance().text)
        if token.meaning in _CONSTANTS:
            return _CONSTANTS[self._advance().meaning]
        if self._take(NOT):
            return Compound(NOT, (self._operand(depth + 1),))
        if token.meaning in _CLOSING:
            return self._bracketed(depth + 1)
        if self._is_call():
            self._advance()
            opening = self._advance()
            operands = self._listed(self._sentence, depth + 1)
            self._close(opening)
            return self._applied(token, operands)
        raise self._error("expected a symbol, ~ or (")

    def _bracketed(self, depth: int) -> Sentence:
        opening = self._advance()
        first = self._next
        if first.meaning in _TIGHTEST_FIRST and not first.is_symbol and not self._is_call():
            self._advance()
            operands = [self._operand(depth)]
            while self._next.meaning not in (*_CLOSING.values(), "end"):
                operands.append(self._operand(depth))
            sentence = self._applied(first, operands)
        else:
            sentence = self._sentence(depth)
        self._close(opening)
        return sentence

    def _listed(self, read: Callable[[int], Sentence], depth: int) -> list[Sentence]:
        """Read one or more things with commas between them."""
        items = [read(depth)]
        while self._take(","):
            items.append(read(depth))
        return items

    def _is_call(self) -> bool:
        """Whether a word for a connective comes next, with a bracket right behind it, as in Or(A, B)."""
        meaning, text, position = self._next
        is_word = meaning in _TIGHTEST_FIRST and text.isalpha()
        return is_word and self._text.startswith(("(", "["), position + len(text))

    def _applied(self, connective: _Token, operands: list[Sentence]) -> Sentence:
        """Return the sentence for a connective that was written before its operands."""
        if connective.text.lower() == "equivalent" and len(operands) > 2:  # in SymPy, all have one value
            return all_of(*(iff(left, right) for left, right in pairwise(operands)))
        if connective.meaning in (IMPLIES, IMPLIED_BY, IFF) and len(operands) != 2:
            raise self._error(f"{connective.text} takes two operands, not {len(operands)}", connective)
        return _joined(connective.meaning, operands)

    def _check_grouping(self, connectives: Sequence[_Token]) -> None:
        """Refuse a row of connectives that people would group in different ways."""
        counts = Counter(token.meaning for token in connectives)
        if len(connectives) in (1, counts[XOR]):
            return
        for token in connectives:
            needs_brackets = token.meaning in _NEED_BRACKETS or token.text in _NEED_BRACKETS
            if needs_brackets or (token.meaning == IMPLIED_BY and counts[IMPLIES] + counts[IMPLIED_BY] > 1):
                cause = f"notations differ on how tightly {token.text} binds; add brackets to show it"
                raise self._error(cause, token)
            # Programs group A <=> B <=> C. In print, as from SymPy, it says that all three are equivalent.
            if token.meaning == IFF and counts[IFF] > 1 and not token.text.startswith("<"):
                cause = f"a row of {token.text} has two readings; add brackets, or write Equivalent(A, B, C)"
                raise self._error(cause, token)

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            raise self._error(f"a sentence may nest {MAX_NESTING} levels deep")

    def _close(self, opening: _Token) -> None:
        closing = _CLOSING[opening.meaning]
        if not self._take(closing):
            raise self._error(
                f"expected &, |, ==>, <=> or the {closing} for the {opening.text} "
                f"in column {opening.position + 1}"
            )

    def _take(self, meaning: str) -> bool:
        """Move past the next token if it has this meaning, and return whether it had."""
        if self._next.meaning != meaning:
            return False
        self._advance()
        return True

    def _advance(self) -> _Token:
        """Move past the next token, and return it."""
        token = self._next
        self._next = next(self._tokens)
        return token

    def _error(self, cause: str, token: _Token | None = None) -> ValueError:
        """Return a syntax error that shows the text around a token, by default the next, above a caret."""
        position = (token or self._next).position
        start = max(position - _ERROR_CONTEXT, 0)
        excerpt = printable(self._text[start : position + _ERROR_CONTEXT], " ")
        caret = " " * (position - start) + "^"
        cause = _advice(self._text, position) or cause
        return ValueError(f"syntax error in column {position + 1}: {cause}\n    {excerpt}\n    {caret}")


def _advice(text: str, position: int) -> str | None:
    """Return what to write instead, if the syntax error at this position is a common one."""
    for pattern, advice in _ADVICE_ON_TEXT.items():
        if re.search(pattern, text):
            return advice
    for pattern, advice in _ADVICE.items():
        if re.compile(pattern).match(text, position):
            return advice
    return None


def _grouped(operands: Sequence[Sentence], connectives: Sequence[str]) -> Sentence:
    """Return the sentence with connective i between operands i and i + 1, by splitting at the loosest."""
    if not connectives:
        return operands[0]
    loosest = max(connectives, key=_TIGHTEST_FIRST.index)
    cuts = [i for i, connective in enumerate(connectives, 1) if connective == loosest]
    spans = pairwise([0, *cuts, len(operands)])
    return _joined(loosest, [_grouped(operands[i:j], connectives[i : j - 1]) for i, j in spans])


def _joined(connective: str, operands: Sequence[Sentence]) -> Sentence:
    """Return the operands joined by one connective. Those that take two operands group to the right."""
    if connective == AND:
        return all_of(*operands)
    if connective == OR:
        return any_of(*operands)
    if connective == NAND:
        return negation(all_of(*operands))
    if connective == NOR:
        return negation(any_of(*operands))
    sentence = operands[-1]
    for left in reversed(operands[:-1]):
        if connective == IMPLIED_BY:
            sentence = implies(sentence, left)
        elif connective == XOR:
            sentence = negation(iff(left, sentence))
        else:
            sentence = Compound(connective, (left, sentence))
    return sentence


def _check_size(sentence: Sentence) -> None:
    """Refuse a sentence that is too deep or too large once it is written out with all its brackets."""
    level = [sentence]
    size = 0
    for _ in range(MAX_NESTING + 1):
        level = [operand for part in level if not isinstance(part, str | int) for operand in part.operands]
        if not level:
            return
        size += len(level)
        if size > MAX_LENGTH:
            raise ValueError(f"a sentence may have {MAX_LENGTH:,} symbols and connectives")
    raise ValueError(
        f"a sentence may nest {MAX_NESTING} levels deep, and each ==> or <=> in a row is a level"
    )
