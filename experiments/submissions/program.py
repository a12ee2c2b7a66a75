"""An agent in any language: a program that trades lines on standard input and output.

It reads a `start` line with the rules, then a `percept` line for each step, which it answers with an action's
name, and last an `end` line. docs/student/other-languages.md has the details. This module also reads the
command that starts such a program.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import lru_cache
from typing import Any

import numpy as np

from experiments.isolation.processes import kill_descendants
from experiments.submissions.actions import IllegalAction, action_named
from experiments.submissions.adapters import CourseAgent
from wumpus import Action, Percept, Rules
from wumpus.rules import all_settings
from wumpus.settings import flattened, setting_text
from wumpus.support.progress import waiting

PROGRAM_PREFIX = "exec:"
PROTOCOL_VERSION = 1

_IS_WINDOWS = os.name == "nt"
_MAX_LINE_BYTES = 1000
_EXIT_SECONDS = 1.0  # for a program to end by itself
_FIRST_WAIT = "Waiting for the program's first action, which it must end with a newline and flush"


class ProgramEnded(Exception):
    """An agent's process ended before it answered."""

    def __init__(self, status: int) -> None:
        super().__init__(f"ended its process with status {status}")


class ProgramFailed(Exception):
    """A program could not be compiled, or has reported an error of its own.

    Args:
        message: One line for the error column.
        details: The compiler's output or the stack trace, for the student's page.
    """

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details


class ProgramAgent(CourseAgent):
    """A program as an agent. One process, which is `self.agent`, plays one world."""

    _any_has_answered = False  # until then, a long wait probably means output that is not flushed

    def __init__(self, command: Sequence[str], rules: Rules, options: Mapping[str, Any]) -> None:
        super().__init__(None, rules)
        self._command = [*command, *(f"{name}={value}" for name, value in options.items())]

    def reset(self, rng: np.random.Generator | None = None) -> None:
        if self.agent is None:
            self.agent = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        seed = 0 if rng is None else rng.integers(2**31)
        self._send(f"start protocol={PROTOCOL_VERSION} seed={seed} {_rules_text(self.rules)}")

    def process(self, percept: Percept) -> Action:
        flags = " ".join("1" if sense else "0" for sense in percept)
        self._send(f"percept {flags}")
        with nullcontext() if ProgramAgent._any_has_answered else waiting(_FIRST_WAIT):
            line = self.agent.stdout.readline(_MAX_LINE_BYTES)
        ProgramAgent._any_has_answered = True
        if not line:
            raise ProgramEnded(self._wait_for_exit())
        text = line.decode("utf-8-sig", errors="replace").strip()
        action = action_named(text)
        if action is None:
            raise IllegalAction(
                f"wrote {text[:60]!a}, which is no action's name; other output belongs on standard error"
            )
        return action

    def finish(self, outcome: str, score: int) -> None:
        self._send(f"end {outcome} {score}")

    def close(self) -> None:
        """End the program's input, which tells it to exit."""
        if self.agent is None:
            return
        with suppress(OSError):
            self.agent.stdin.close()
        self._wait_for_exit()
        self.agent.stdout.close()
        self.agent = None

    def kill(self) -> None:
        """End the program at once, with all that it has started."""
        if self.agent is not None:
            self._kill()
        self.close()

    def _wait_for_exit(self) -> int:
        """Give the program a moment to end, kill it if it does not, and return its exit status."""
        with suppress(subprocess.TimeoutExpired):
            return self.agent.wait(_EXIT_SECONDS)
        self._kill()
        return self.agent.wait()

    def _kill(self) -> None:
        kill_descendants(self.agent.pid)
        self.agent.kill()

    def _send(self, line: str) -> None:
        with suppress(OSError):  # a program that has ended shows in its answers
            self.agent.stdin.write(f"{line}\n".encode())
            self.agent.stdin.flush()


@lru_cache(maxsize=256)
def _rules_text(rules: Rules) -> str:
    """Every setting as name=value, for the start line. What the rules hide is "unknown"."""
    width, height = rules.board if rules.size else ("unknown", "unknown")
    settings: dict[str, Any] = {"width": width, "height": height}
    settings |= flattened(all_settings(rules) | {"rewards": rules.rewards._asdict()})
    del settings["size"], settings["sensor_noise"]
    settings |= {f"sensor_noise.{sense}": chance for sense, chance in rules.noise_by_sense.items()}
    return " ".join(f"{name}={setting_text(name, value)}" for name, value in settings.items())


# The command


def command_in(spec: str) -> list[str]:
    """The words of `exec:COMMAND`. It is split as this system's shell would, but no shell runs it."""
    text = spec.removeprefix(PROGRAM_PREFIX)
    try:
        words = _windows_words(text) if _IS_WINDOWS else shlex.split(text)
    except ValueError as error:
        raise ValueError(f"cannot read the command in {spec}: {error}") from None
    if not words:
        raise ValueError(f"{PROGRAM_PREFIX} needs a command, as in {PROGRAM_PREFIX}./my_agent")
    return [os.path.expanduser(words[0]), *words[1:]]  # noqa: PTH111  (a Path would drop the ./)


_WINDOWS_PIECES = re.compile(r"""(?<!\S)'[^'"]*'(?!\S)|\\*"|.""", re.DOTALL)


def _windows_words(text: str) -> list[str]:
    """Split a command by the rules of Microsoft's C runtime, which `subprocess.list2cmdline` reverses.

    Double quotes group, and backslashes are plain characters unless they come right before one. As in
    PowerShell, a whole word may also stand in single quotes, which can be typed within cmd's double ones.
    """
    words: list[str] = []
    is_quoted = False
    is_between_words = True
    for piece in _WINDOWS_PIECES.findall(text):
        if piece.isspace() and not is_quoted:
            is_between_words = True
            continue
        if is_between_words:
            words.append("")
            is_between_words = False
        if piece.endswith('"'):
            n_backslashes, is_escaped = divmod(len(piece) - 1, 2)
            words[-1] += "\\" * n_backslashes
            if is_escaped:
                words[-1] += '"'
            else:
                is_quoted = not is_quoted
        elif len(piece) > 1 and not is_quoted:
            words[-1] += piece.strip("'")
        else:
            words[-1] += piece
    if is_quoted:
        raise ValueError("No closing quotation")
    return words
