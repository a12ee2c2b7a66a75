"""Adding up what a language model used over a job's trials."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from planners.llm.scaffold import COUNTS


class Usage:
    def __init__(self) -> None:
        self._models: dict[str, None] = {}
        self._counts: Counter[str] = Counter()
        self._tool_calls: Counter[str] = Counter()

    def add(self, notes: Iterable[str]) -> None:
        for each in map(json.loads, filter(None, notes)):
            self._models |= dict.fromkeys(each["models"])
            self._counts.update({name: each[name] for name in COUNTS})
            self._tool_calls.update(each["tool_calls"])

    def totals(self) -> dict[str, Any]:
        return {"models": list(self._models), **self._counts, "tool_calls": dict(self._tool_calls)}
