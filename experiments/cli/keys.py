"""What a player types: single keys on a terminal, and otherwise words or letters, line by line."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Container, Iterator

_ARROW_KEYS = {"A": "forward", "D": "left", "C": "right"}
_WINDOWS_ARROW_KEYS = {"H": "forward", "K": "left", "M": "right"}
_KEY = re.compile(r"\x1b[\[O][0-9;]*[A-Za-z~]|.", re.DOTALL)
_CTRL_C = "\x03"
_CTRL_D = "\x04"


def typed(known: Container[str]) -> Iterator[str]:
    """Yield the keys or words that are typed, in lower case, until Ctrl-C or the end of the input.

    A word that is not `known`, but whose letters all are, counts as those letters.
    """
    if sys.stdin.isatty():
        yield from _keys()
        return
    for line in sys.stdin:
        for word in re.split(r"[\s,\ufeff]+", line.lower()):
            if word not in known and all(letter in known for letter in word):
                yield from word
            else:
                yield word


def _keys() -> Iterator[str]:
    # click.getchar would lose the keys that are typed while a board or a hint is being worked out.
    while True:
        keys = _keys_pressed()
        if not keys or _CTRL_C in keys or _CTRL_D in keys:
            return
        yield from (key.lower() for key in keys if key not in "\r\n")


def _keys_pressed() -> list[str]:
    """Wait for a key, and return it with any others that are waiting. An arrow key comes as its action."""
    if sys.platform == "win32":
        import msvcrt

        key = msvcrt.getwch()
        if key in "\x00\xe0":  # a special key, whose code follows
            return [_WINDOWS_ARROW_KEYS.get(msvcrt.getwch(), "?")]
        return [key]

    import termios

    terminal = sys.stdin.fileno()
    usual = termios.tcgetattr(terminal)
    raw = termios.tcgetattr(terminal)
    raw[3] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)  # Ctrl-C is a key, so the terminal is restored
    raw[6][termios.VMIN] = 1
    raw[6][termios.VTIME] = 0
    termios.tcsetattr(terminal, termios.TCSANOW, raw)
    try:
        text = os.read(terminal, 1024).decode(errors="replace")
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, usual)
    return [_ARROW_KEYS.get(key[-1], "?") if len(key) > 1 else key for key in _KEY.findall(text)]
