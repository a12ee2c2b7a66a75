"""Exiting at once on Ctrl-C. An exception would wait for running kernels, or be caught by the compiler."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from wumpus.support.files import discard_drafts

_last_message: list[str] = []


def on_interrupt_say(text: str) -> None:
    """Set what the user is told if the command is stopped from now on."""
    _last_message[:] = [text]


@contextmanager
def prompt_exit() -> Iterator[None]:
    """Within this block, Ctrl-C or SIGTERM ends the process at once, and leaves no unfinished file."""
    previous = {number: signal.signal(number, _leave) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        _last_message.clear()
        for number, handler in previous.items():
            signal.signal(number, handler)


def _leave(signal_number: int, _frame: FrameType | None) -> None:
    """Exit. Worker processes need no killing: they exit when their pipe closes."""
    discard_drafts()
    os.write(2, f"\n{' '.join(['Stopped.', *_last_message])}\n".encode(errors="replace"))
    os._exit(128 + signal_number)
