"""Users' text, made safe for a terminal and for the user's shell."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable


def printable(text: str, substitute: str = "?") -> str:
    """Return `text` with each control character, line breaks included, replaced by `substitute`."""
    return "".join(char if char.isprintable() else substitute for char in text)


def command_line(words: Iterable[str]) -> str:
    """Join the words of a command, quoted so that the user can paste it into this system's shell."""
    if os.name == "nt":
        return " ".join(map(_quoted_for_windows, words))
    return shlex.join(words)


def _quoted_for_windows(word: str) -> str:
    """Quote a word so that neither cmd nor PowerShell takes its commas, brackets or & for their own."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # Backslashes are doubled before a quote, and the closing one is no exception.
    escaped = re.sub(r'(\\*)("|\Z)', r"\1\1\2", word).replace('"', '\\"')
    return f'"{escaped}"'
