"""Noticing that a server has cut a prompt to fit its context window, as Ollama does without a word.

The only sign is the count of input tokens, and a prompt cache or an efficient tokenizer can lower that too.
So a doubtful count is tested: the prompt is sent again with padding. If it was cut, the count stays the same.
"""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable

from planners.llm.exchange import ModelMisconfigured, Reply, Request

# Tokenizers split text about here before they merge, so a prompt has about this many tokens or more.
_PIECE = re.compile(r"[^\W\d_]+|\d+|[^\w\s]+")
_MIN_TOKENS_PER_PIECE = 0.9
_MIN_WINDOW = 128  # a lower count is missing, a placeholder, or what a cache left to do
_WINDOW_STEP = 256  # windows are usually multiples of this


class TruncationCheck:
    def __init__(self) -> None:
        self._fitting_pieces = 0  # of the longest prompt that has passed the test
        self._largest = (0, 0)  # the highest count so far, and its prompt's pieces

    def __call__(self, request: Request, reply: Reply, send: Callable[[Request], Reply]) -> None:
        n_tokens = reply.input_tokens
        n_pieces = sum(len(_PIECE.findall(text)) for text in (request.system, *request.turns))
        if n_tokens < _MIN_WINDOW or n_pieces <= self._fitting_pieces:
            return
        most_tokens, their_pieces = self._largest
        if n_tokens > most_tokens:
            self._largest = n_tokens, n_pieces
        is_low = n_tokens < _MIN_TOKENS_PER_PIECE * n_pieces
        has_stalled = n_tokens <= most_tokens and n_pieces > their_pieces
        fills_window = (n_tokens + 1) % _WINDOW_STEP <= 1  # some versions keep one token free
        if not (is_low or has_stalled or fills_window):
            return
        # Random, so that no cache has it. In the first turn, since Ollama drops whole turns from the front.
        padded = (f"{secrets.token_hex(16)}\n{request.turns[0]}", *request.turns[1:])
        n_padded = send(request._replace(turns=padded)).input_tokens
        if n_padded == n_tokens:
            raise ModelMisconfigured(
                f"the server cut the prompt to {n_tokens:,} tokens. Give it a larger context window; "
                "for Ollama, raise OLLAMA_CONTEXT_LENGTH or the model's num_ctx"
            )
        if n_padded > n_tokens:
            self._fitting_pieces = n_pieces
