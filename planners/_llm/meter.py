"""Counting requests and tokens, and holding them to a rate and to caps, across threads."""

from __future__ import annotations

import threading
import time

from planners._llm.exchange import ModelUnavailable, Reply
from wumpus._checks import MAX_SEED, positive_number, whole_number


class Meter:
    def __init__(self, rpm: float | None, max_requests: int | None, max_tokens: int | None) -> None:
        self._spacing = 0.0 if rpm is None else 60 / positive_number("rpm", rpm)
        caps = {"max_requests": max_requests, "max_tokens": max_tokens}
        self._caps = {
            name: whole_number(name, cap, 1, MAX_SEED) for name, cap in caps.items() if cap is not None
        }
        self._lock, self._next_turn = threading.Lock(), 0.0
        self.requests = self.tokens = 0

    def admit(self) -> float:
        """Count a request, and say how many seconds it must wait for its turn."""
        with self._lock:
            for name, used in ("max_requests", self.requests), ("max_tokens", self.tokens):
                if used >= self._caps.get(name, MAX_SEED):
                    raise ModelUnavailable(
                        f"{name}={self._caps[name]} is reached, "
                        f"after {self.requests:,} requests and {self.tokens:,} tokens"
                    )
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self.requests, self._next_turn = self.requests + 1, turn + self._spacing
            return turn - now

    def record(self, reply: Reply) -> None:
        with self._lock:
            self.tokens += reply.input_tokens + reply.output_tokens
