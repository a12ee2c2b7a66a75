"""The DIMACS format, in which SAT solvers read and write clauses.

c 1 B11          a comment, which in this form names a variable
p cnf 2 1        the numbers of variables and of clauses
-1 2 0           a clause: its literals, and then 0
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from belief.logic.cnf import Clause
from belief.logic.parser import symbol_in
from belief.logic.sentences import Sentence, any_of, literal, plain_name

MAX_LENGTH = 50_000_000  # characters

_HEADER = re.compile(r"^[ \t\ufeff]*p[ \t]+cnf[ \t]+(\d{1,9})[ \t]+(\d{1,9})[ \t\r]*$", re.MULTILINE)
_NAMING = re.compile(r"c\s+(\d{1,9})\s+(\S+)")
_LITERAL = re.compile(r"-?\d{1,9}")


def write_dimacs(clauses: Sequence[Clause], n_variables: int, names: Mapping[int, str]) -> str:
    """Return the text of a file with these clauses, whose comments name the variables in `names`."""
    lines = [f"c {variable} {name}" for variable, name in names.items()]
    lines.append(f"p cnf {n_variables} {len(clauses)}")
    lines += [" ".join(map(str, (*clause, 0))) for clause in clauses]
    return "\n".join(lines) + "\n"


def is_dimacs(text: object) -> bool:
    """Whether this is a text with the header of a DIMACS file."""
    return isinstance(text, str) and _HEADER.search(text) is not None


def read_dimacs(text: str, is_in_use: Callable[[str], bool]) -> list[Sentence]:
    """Return a sentence for each clause of a file.

    If the file names no variable, they are x1, x2 and so on. If it names some, the others are auxiliary, so
    each gets a name that is not in the file, and for which `is_in_use` is false.

    Raises:
        ValueError: The file is too long or malformed, or has not the number of clauses that it states.
    """
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a DIMACS file may have {MAX_LENGTH:,} characters, not {len(text):,}")
    clauses, names = _clauses_and_names(text)
    plain_names = set(map(plain_name, names.values()))
    if len(plain_names) < len(names):
        raise ValueError("the comments of this DIMACS file give one name to two variables")

    def is_taken(name: str) -> bool:
        return is_in_use(name) or plain_name(name) in plain_names

    for variable in {abs(number) for clause in clauses for number in clause} - names.keys():
        names[variable] = auxiliary_name(variable, is_taken) if plain_names else f"x{variable}"
    return [any_of(*(literal(names[abs(number)], number > 0) for number in clause)) for clause in clauses]


def auxiliary_name(variable: int, is_taken: Callable[[str], bool]) -> str:
    """Return a name such as Aux_9 for a variable that has none, made longer for as long as it is taken."""
    name = f"Aux_{variable}"
    while is_taken(name):
        name += "x"
    return name


def _clauses_and_names(text: str) -> tuple[list[Clause], dict[int, str]]:
    names: dict[int, str] = {}
    clauses: list[Clause] = []
    unfinished: list[int] = []
    header = None
    for line_number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        line = line.strip()
        if line == "%":  # the files of SATLIB end so
            break
        if line.startswith("c"):
            naming = _NAMING.fullmatch(line)
            if naming and (name := symbol_in(naming[2])):
                names[int(naming[1])] = name
        elif header is None and line:
            header = _HEADER.fullmatch(line)
            if header is None:
                raise ValueError(f"line {line_number} of this DIMACS file is no comment, yet precedes p cnf")
        elif header is not None:
            for word in line.split():
                if not _LITERAL.fullmatch(word) or abs(int(word)) > int(header[1]):
                    raise ValueError(
                        f"line {line_number} of this DIMACS file has {word[:20]!r}, "
                        f"which is no literal of its {header[1]} variables"
                    )
                if int(word):
                    unfinished.append(int(word))
                else:
                    clauses.append(tuple(unfinished))
                    unfinished.clear()
    if unfinished:
        raise ValueError("the last clause of this DIMACS file does not end with 0; is the file cut short?")
    if header is None or len(clauses) != int(header[2]):
        raise ValueError(f"this DIMACS file has {len(clauses):,} clauses, but its line p cnf says otherwise")
    return clauses, names
