"""An agent in any language: a program that trades lines on standard input and output.

docs/student/other-languages.md has the protocol.
"""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import lru_cache
from typing import Any

import numpy as np

from experiments.submissions.actions import action_named
from experiments.submissions.protocols import CourseAgent, IllegalAction
from wumpus import Percept, Rules
from wumpus.rules import all_settings
from wumpus.settings import flattened, setting_text
from wumpus.support.progress import waiting

PROTOCOL_VERSION = 1

_MAX_LINE = 1000  # bytes
_EXIT_SECONDS = 1.0


class ProgramEnded(Exception):
    """With its exit status, before it answered."""


class ProgramAgent(CourseAgent):
    """One process plays one world."""

    _has_ever_answered = False

    def __init__(self, command: Sequence[str], rules: Rules, options: dict[str, Any]) -> None:
        super().__init__(None, rules)
        self._command = [*command, *(f"{name}={value}" for name, value in options.items())]

    def reset(self, rng: np.random.Generator | None = None) -> None:
        if self.agent is None:
            self.agent = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        seed = 0 if rng is None else rng.integers(2**31)
        self._send(f"start protocol={PROTOCOL_VERSION} seed={seed} {_rules_words(self.rules)}")

    def process(self, percept: Percept) -> Any:
        self._send(" ".join(["percept", *("01"[sense] for sense in percept)]))
        first = "Waiting for the program's first action, which it must end with a newline and flush"
        with nullcontext() if ProgramAgent._has_ever_answered else waiting(first):
            line = self.agent.stdout.readline(_MAX_LINE)
        ProgramAgent._has_ever_answered = True
        if not line:
            raise ProgramEnded(self._status())
        text = line.decode("utf-8-sig", errors="replace").strip()
        if (action := action_named(text)) is None:
            raise IllegalAction(
                f"wrote {text[:60]!a}, which is no action's name; other output belongs on standard error"
            )
        return action

    def finish(self, outcome: str, score: int) -> None:
        self._send(f"end {outcome} {score}")

    def close(self) -> None:
        if self.agent is not None:
            with suppress(OSError):
                self.agent.stdin.close()
            self._status()
            self.agent.stdout.close()
            self.agent = None

    def kill(self) -> None:
        if self.agent is not None:
            kill_family(self.agent.pid)
        self.close()

    def _status(self) -> int:
        """It has a moment to end by itself."""
        with suppress(subprocess.TimeoutExpired):
            return self.agent.wait(_EXIT_SECONDS)
        kill_family(self.agent.pid)
        return self.agent.wait()

    def _send(self, line: str) -> None:
        with suppress(OSError):  # a program that has ended shows in its answers
            self.agent.stdin.write(f"{line}\n".encode())
            self.agent.stdin.flush()


@lru_cache(maxsize=256)
def _rules_words(rules: Rules) -> str:
    """What the rules hide is "unknown"."""
    settings = flattened(all_settings(rules) | {"rewards": rules.rewards._asdict()})
    sides = dict(zip(("width", "height"), rules.board if rules.size else ("unknown",) * 2, strict=True))
    return " ".join(
        f"{name}={setting_text(name, value)}" for name, value in (sides | settings).items() if name != "size"
    )


def family_of(pid: int) -> list[Any]:
    """A process and all that it has started, as psutil has them."""
    import psutil  # only runs with worker processes need it

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return [*process.children(recursive=True), process]
    return []


def kill_family(pid: int, spare_it: bool = False) -> None:
    import psutil

    for process in family_of(pid)[: -1 if spare_it else None]:
        with suppress(psutil.Error):
            process.kill()
