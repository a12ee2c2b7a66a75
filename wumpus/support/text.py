"""Users' text, made safe for a terminal and for the user's shell."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Iterable


def printable(text: str, substitute: str = "?") -> str:
    """Return `text` with each control character, line breaks included, replaced by `substitute`."""
    return "".join(char if char.isprintable() else substitute for char in text)


def command_line(words: Iterable[str]) -> str:
    """Join the words of a command, quoted so that the user can paste it into this system's shell."""
    if os.name == "nt":
        return subprocess.list2cmdline(words)
    return shlex.join(words)
