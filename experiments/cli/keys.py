"""What a player types: single keys on a terminal, and otherwise words or letters, line by line."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Container, Iterator

_ARROW_KEYS = {"A": "forward", "D": "left", "C": "right"}
_WINDOWS_ARROW_KEYS = {"H": "forward", "K": "left", "M": "right"}
_KEY = re.compile(r"\x1b[\[O][0-9;]*[A-Za-z~]|.", re.DOTALL)
_CTRL_C, _CTRL_D = "\x03", "\x04"


def typed(known: Container[str]) -> Iterator[str]:
    """In lower case. A word that is not `known`, but whose letters all are, counts as those letters."""
    if sys.stdin.isatty():
        while (keys := _keys_pressed()) and not {_CTRL_C, _CTRL_D} & set(keys):
            yield from (key.lower() for key in keys if key not in "\r\n")
        return
    for line in sys.stdin:
        for word in re.split(r"[\s,\ufeff]+", line.lower()):
            yield from word if word not in known and all(letter in known for letter in word) else [word]


def _keys_pressed() -> list[str]:
    """click.getchar would lose the keys that are typed while a board or a hint is being worked out."""
    if sys.platform == "win32":
        import msvcrt

        key = msvcrt.getwch()
        return [_WINDOWS_ARROW_KEYS.get(msvcrt.getwch(), "?") if key in "\x00\xe0" else key]

    import termios

    terminal = sys.stdin.fileno()
    usual, raw = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    raw[3] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)  # Ctrl-C is a key, so the terminal is restored
    raw[6][termios.VMIN], raw[6][termios.VTIME] = 1, 0
    termios.tcsetattr(terminal, termios.TCSANOW, raw)
    try:
        text = os.read(terminal, 1024).decode(errors="replace")
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, usual)
    return [_ARROW_KEYS.get(key[-1], "?") if len(key) > 1 else key for key in _KEY.findall(text)]
