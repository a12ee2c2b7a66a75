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

QUESTION = "p "  # begins a word that holds a whole line of text
_QUESTION_IN_A_LINE = re.compile(r"(?:^|[\s,\ufeff])p(?:robability)?\s+(?=\S)", re.IGNORECASE)


def typed(known: Container[str]) -> Iterator[str]:
    """Yield the keys or words that are typed, in lower case, until Ctrl-C or the end of the input.

    A word that is not `known`, but whose letters all are, counts as those letters. After the key p comes
    a line of text, which is yielded as it was typed, behind QUESTION.
    """
    if sys.stdin.isatty():
        yield from _keys()
        return
    for line in sys.stdin:
        words, *questions = _QUESTION_IN_A_LINE.split(line, maxsplit=1)
        for word in re.split(r"[\s,\ufeff]+", words.lower()):
            if word not in known and all(letter in known for letter in word):
                yield from word
            else:
                yield word
        for question in questions:
            yield QUESTION + question.strip()


def _keys() -> Iterator[str]:
    # click.getchar would lose the keys that are typed while a board or a hint is being worked out.
    while True:
        keys = _keys_pressed()
        if not keys or _CTRL_C in keys or _CTRL_D in keys:
            return
        for i, key in enumerate(keys):
            if key.lower() == "p":
                yield QUESTION + _line_after("".join(keys[i + 1 :]))
                break
            if key not in "\r\n":
                yield key.lower()


def _line_after(typed_ahead: str) -> str:
    """Ask for a sentence, which may have been begun, or pasted whole. Ctrl-C or Ctrl-D leaves it empty."""
    begun, end_of_line, _ = typed_ahead.partition("\n")
    if end_of_line:
        return begun.strip()
    try:
        return (begun + input(f"The probability of (such as P22 | P31 given ~W13): {begun}")).strip()
    except (EOFError, KeyboardInterrupt):
        return ""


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
