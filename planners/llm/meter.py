"""Counting requests and tokens, and holding them to a rate and to caps, across threads."""

from __future__ import annotations

import logging
import math
import threading
import time

from planners.llm.exchange import ModelUnavailable, Reply, Request
from wumpus.support.checks import MAX_SEED, positive_number, whole_number

_CHARACTERS_PER_TOKEN = 3  # on the low side, so that an estimate reaches the cap early

_log = logging.getLogger("planners")


class Meter:
    def __init__(self, rpm: float | None, max_requests: int | None, max_tokens: int | None) -> None:
        self._spacing = 0.0 if rpm is None else 60 / positive_number("rpm", rpm)
        caps = {"max_requests": max_requests, "max_tokens": max_tokens}
        self._caps = {
            name: whole_number(name, cap, 1, MAX_SEED) for name, cap in caps.items() if cap is not None
        }
        self._lock, self._next_turn = threading.Lock(), 0.0
        self.requests = self.tokens = 0
        self._has_warned = False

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

    def record(self, request: Request, reply: Reply) -> None:
        """What the server did not count is estimated, or the cap would never be reached."""
        n_in = reply.input_tokens or _estimate(request.system, *request.turns)
        n_out = reply.output_tokens or _estimate(reply.text)
        with self._lock:
            self.tokens += n_in + n_out
            if not (reply.input_tokens or self._has_warned):
                self._has_warned = True
                _log.warning("The server reports no usage, so tokens are estimated for max_tokens.")


def _estimate(*texts: str) -> int:
    return math.ceil(sum(map(len, texts)) / _CHARACTERS_PER_TOKEN)
