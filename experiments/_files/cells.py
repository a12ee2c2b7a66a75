"""Reading text as people and spreadsheets save it."""

from __future__ import annotations

import math
import re
import unicodedata
from fractions import Fraction

from experiments._files.columns import unshield_text

_MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "-")
_TRUE = ("true", "1", "1.0", "yes", "y", "wahr", "vrai", "verdadero", "vero")
_FALSE = ("false", "0", "0.0", "no", "n", "falsch", "faux", "falso")


def _tidy(cell: str) -> str:
    """Without blanks, invisible marks, or a spreadsheet's ways of keeping a number as text."""
    cell = "".join(char for char in unicodedata.normalize("NFKC", cell) if unicodedata.category(char) != "Cf")
    cell = "".join(cell.split()).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    return cell.lstrip("='").strip('"').lower()


def read_whole(cell: str) -> int | None:
    if len(cell) < 19 and cell.isascii() and cell.isdigit():
        return int(cell)
    text = _tidy(cell)
    if text in _MISSING:
        return None
    if re.fullmatch(r"\(.*\)|.*\d-", text):  # an accountant's minus
        text = "-" + text.strip("()-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}([,.'\u2019])\d{3}(\1\d{3})*", text):
        text = re.sub(r"[^\d-]", "", text)  # a whole number has no decimals, so these group thousands
    elif match := re.fullmatch(r"([+-]?\d{1,3}(?:[,.]\d{3})+|[+-]?\d+)[.,]0*", text):
        text = re.sub("[,.]", "", match[1])
    if re.fullmatch(r"[+-]?\d[.,]?\d*e\+?\d+", text):
        raise ValueError("a spreadsheet has rounded it to scientific notation, and its digits are lost")
    if not re.fullmatch(r"[+-]?\d{1,19}", text) or abs(int(text)) >= 2**63:
        raise ValueError("it is no whole number")
    return int(text)


def read_probability(cell: str) -> float:
    text = _tidy(cell).replace(",", ".")
    if text in _MISSING:
        return math.nan
    try:
        value = float(Fraction(text) if "/" in text else text.removesuffix("%")) / (100 if "%" in text else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not 0 <= value <= 1:
        raise ValueError("it is no number from 0 to 1")
    # A spreadsheet saves 1/3 with 9 to 15 digits, and we write 16.
    simple = float(Fraction(value).limit_denominator(100))
    return simple if 11 <= len(text) <= 17 and abs(simple - value) < 1e-9 else value


def read_flag(cell: str) -> bool:
    if (text := _tidy(cell)) not in _TRUE + _FALSE:
        raise ValueError("it is neither true nor false")
    return text in _TRUE


def read_text(cell: str) -> str:
    return unshield_text(cell.replace("\xa0", " ").strip())
