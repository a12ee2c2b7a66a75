"""Formats that other programs write and we do not read, recognised only to name them in an error."""

from __future__ import annotations

import re

from wumpus.world_files.layout import Line

_NOT_READ = ", a format that is not read; rewrite it as keyword lines or a grid"

# What most lines of such a file match, in lower case and without quotes.
_FORMATS = {
    r"\[\[[a-z].*\]\],?": "lists of words for each square" + _NOT_READ,
    r"[{}\[\]].*|\w+: [\[{].*": "JSON" + _NOT_READ,
    r"\w+\(.*\)\.": "Prolog facts" + _NOT_READ,
    r"[a-z]{1,2}[ \t]*[0-9]+([ \t]+[0-9]+)?|[0-9]{2}[a-z]": "letters with coordinates" + _NOT_READ,
    r"((agent|null|empty|pit|wumpus|gold)([,;\s]+|$)){2,}": "a grid of words; write P, W, G, A and - instead",
    r"(?=.*[-_])[pwgas_-]{3,}": "a grid with one character a square; put spaces between the squares",
    r"(?=.*b)[pwgasb_-]+([.,;|\s]+[pwgasb_-]+)+": "a grid with breeze (B) and stench (S); leave them out",
}


def name_other_format(lines: list[Line]) -> str | None:
    texts = [line.text.strip().lower()[:1000] for line in lines if not line.is_blank]
    for pattern, name in _FORMATS.items():
        if 2 * sum(1 for text in texts if re.fullmatch(pattern, text)) > len(texts):
            return name
    return None
