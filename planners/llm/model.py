"""A language model that can be relied on for a long run.

`LanguageModel.ask` takes a reply from the transcript if it may, and otherwise from a client. It keeps to the
rate and the caps, tries again after a passing fault, and records the reply. A reply that the service or a
setting has spoiled never leaves it, so it is neither scored nor recorded.
"""

from __future__ import annotations

import copy
import json
import logging
import math
import os
import re
import threading
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from planners.llm.exchange import (
    UNPARSABLE,
    ModelError,
    ModelMisconfigured,
    ModelUnavailable,
    Reply,
    ReplyCutOff,
    Request,
    RequestAdjusted,
    Settings,
    TransientError,
    scrub,
)
from planners.llm.gemini import Gemini
from planners.llm.openai_compatible import OpenAICompatible
from planners.llm.replies import is_cut_off
from planners.llm.transcript import Label, Recorder, Recording, to_replay, to_reuse
from wumpus.support.checks import MAX_SEED, number_from, positive_number, true_or_false, whole_number

MAX_WAIT = 120.0  # seconds between two attempts; a server that asks for more is out for now
MAX_CUT_OFF = 3  # replies in a row to one request
THINKING_LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max")

_MAX_TOKENS = 10**7
_CHARACTERS_PER_TOKEN = 3  # on the low side, so that an estimate reaches the cap early
_OUR_FIELDS = ("model", "messages", "contents", "stream")

File = str | os.PathLike[str]
Client = Gemini | OpenAICompatible

_log = logging.getLogger("planners")


class LanguageModel:
    """Gemini, or with `base_url` an OpenAI-compatible server. Many threads may share one.

    Gemini's key is read from GOOGLE_API_KEY or GEMINI_API_KEY, OpenAI's from OPENAI_API_KEY, and any other
    server's from WUMPUS_API_KEY.

    Args:
        model: Its name. Gemini's default is "gemini-flash-latest".
        base_url: Such as "http://localhost:11434/v1".
        temperature: The server's default if not given.
        reply_tokens: The longest reply, thinking included; the server's default if not given.
        thinking: 0 for none, a level such as "low", or for Gemini a budget in tokens.
        timeout: Seconds to wait for one reply.
        retries: How often a rate limit, a server's error or a time-out is tried again.
        backoff: Seconds before the first retry. They double with each.
        rpm: At most this many requests a minute, evenly spaced.
        max_requests: Raise ModelUnavailable after this many requests, retries included.
        max_tokens: Raise ModelUnavailable once this many tokens have gone in and come out.
        transcript: A file to which every request and reply is appended.
        reuse: Take the replies that `transcript` already has from the same model with the same settings, so
            that no game is paid for twice.
        replay: A transcript to take all replies from. No model is asked. If it has several models or
            settings, those that are given choose among them.
        extra: Fields that are added to the body of each request as they are, such as {"top_k": 1}.

    Raises:
        ValueError: An option is wrong, Gemini's key is missing, or a transcript cannot be used.
        ImportError: The `llm` extra is not installed.
    """

    def __init__(
        self,
        model: str | None = None,
        base_url: str | None = None,
        *,
        temperature: float | None = None,
        reply_tokens: int | None = None,
        thinking: int | str | None = None,
        timeout: float = 120.0,
        retries: int = 6,
        backoff: float = 1.0,
        rpm: float | None = None,
        max_requests: int | None = None,
        max_tokens: int | None = None,
        transcript: File | None = None,
        reuse: bool = False,
        replay: File | None = None,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        settings = checked_settings(model, temperature, reply_tokens, thinking, extra)
        timeout = positive_number("timeout", timeout)
        reuse = true_or_false("reuse", reuse)
        self._retries = whole_number("retries", retries, 0, 100)
        self._backoff = number_from("backoff", backoff, 0, MAX_WAIT)
        self._meter = _Meter(rpm, max_requests, max_tokens)
        self._recorder = None if transcript is None else Recorder(file_path(transcript))
        self._variant: Label = {}
        self._cancelled = threading.Event()

        self._client: Client | None = None
        if replay is not None:
            self._recording = to_replay(file_path(replay), settings)
            return
        if base_url is None:
            self._client = Gemini(settings, timeout)
        else:
            self._client = OpenAICompatible(base_url, settings, timeout)
        settings = settings._replace(model=self._client.model)
        if reuse and self._recorder and self._recorder.path.exists():
            self._recording = to_reuse(self._recorder.path, settings)
        else:
            self._recording = Recording(None, settings, [])

    @property
    def settings(self) -> Settings:
        """The name and the settings of the model that the replies come from, also in a replay."""
        return self._recording.settings

    @property
    def requests(self) -> int:
        """How many requests have been sent, retries included."""
        return self._meter.requests

    @property
    def tokens(self) -> int:
        """How many tokens have gone in and come out, as the server counts them, or else by an estimate."""
        return self._meter.tokens

    def __repr__(self) -> str:
        return f"LanguageModel({self._client.model!r})" if self._client else "LanguageModel(replay=...)"

    def cancellable_copy(self) -> LanguageModel:
        """Return a copy that shares the limits and the transcript. Cancelling it leaves this one working."""
        other = copy.copy(self)
        other._cancelled = threading.Event()
        return other

    def as_variant(self, swept: Label, first: LanguageModel) -> LanguageModel:
        """Return a copy for one configuration of a sweep.

        Args:
            swept: The options that tell this configuration from the others. They are added to each label.
            first: The sweep's first model, against whose rate and caps the copy counts.
        """
        other = copy.copy(self)
        other._variant = swept
        other._meter = first._meter
        return other

    def cancel(self) -> None:
        """End the waits of all threads, and refuse further requests."""
        self._cancelled.set()

    def stop_recording(self) -> None:
        """Add nothing more to the transcript, not even the reply to a request that is under way."""
        self._recorder = None

    def ask(self, request: Request, label: Label, number: int = 0) -> Reply:
        """Get the model's reply to a request.

        Args:
            request: The system prompt, the turns and the schema of the reply.
            label: Names the game or question in the transcript. The model never sees it.
            number: How many requests came before this one under that label.

        Returns:
            A reply that is the model's own. It may still be empty or malformed.

        Raises:
            ModelUnavailable: An outage outlasted the retries, or a cap or quota is reached.
            ModelError: The model was cancelled, a setting is wrong, or a replay has no such request. In the
                last two cases the error is a ValueError too.
        """
        label = label | self._variant
        stored = self._recording.find(label, number, request)
        if stored is not None:
            return stored
        if self._client is None:
            raise ModelMisconfigured(
                f"{self._recording.path} has no reply to request {number} of the game {label}; its last game "
                f"is {self._recording.last_label}. Replay with the seed, rules and options that made it"
            )
        reply = self._whole_reply(self._client, request)
        reply = reply._replace(
            text=_plain(reply.text), model=_plain(reply.model), ending=_plain(reply.ending)
        )
        if recorder := self._recorder:
            recorder.add(self.settings, label, number, request, reply)
        return reply

    def _whole_reply(self, client: Client, request: Request) -> Reply:
        """Return a reply to the whole prompt that was not cut off before its answer."""
        for _ in range(MAX_CUT_OFF):
            reply = self._send(client, request)
            if isinstance(client, OpenAICompatible):
                client.check_context_window(request, reply, partial(self._send, client))
            if not is_cut_off(reply, request.answer_field):
                return reply
            _log.warning("A reply of %s was cut off before its answer, and is not played.", client.model)
        raise ReplyCutOff(
            f"{MAX_CUT_OFF} replies in a row from {client.model} were cut off before their answer. "
            "Allow longer ones with --set reply_tokens=N or a larger context window on the server, "
            "or less thinking with --set thinking=low or 0"
        )

    def _send(self, client: Client, request: Request) -> Reply:
        """Return the client's reply, after as many retries as it takes and as are allowed."""
        n_failed = 0
        while True:
            self._wait(self._meter.admit())
            try:
                reply = client.send(request)
            except RequestAdjusted:  # once at most for each field, so it uses no retry
                continue
            except TransientError as error:
                pause = max(min(self._backoff * 2**n_failed, MAX_WAIT), error.retry_after)
                n_failed += 1
                if n_failed > self._retries or pause > MAX_WAIT:
                    raise ModelUnavailable(
                        f"{client.model} is unavailable after {n_failed} attempts ({error})"
                    ) from None
                _log.warning("%s failed (%s); trying again in %.3g s.", client.model, error, pause)
                self._wait(pause)
            else:
                self._meter.record(request, reply)
                return reply

    def _wait(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise ModelError("the run was stopped")


def _plain(text: str) -> str:
    """Return the text with no key in it, and no half of a surrogate pair, which could not be sent back."""
    return scrub(text).encode(errors="replace").decode()


class _Meter:
    """Counts requests and tokens across threads, and holds them to a rate and to caps."""

    def __init__(self, rpm: float | None, max_requests: int | None, max_tokens: int | None) -> None:
        self.requests = 0
        self.tokens = 0
        self._spacing = 0.0 if rpm is None else 60 / positive_number("rpm", rpm)  # seconds
        self._caps = {}
        for name, cap in ("max_requests", max_requests), ("max_tokens", max_tokens):
            if cap is not None:
                self._caps[name] = whole_number(name, cap, 1, MAX_SEED)
        self._next_turn = 0.0
        self._has_warned = False
        self._lock = threading.Lock()

    def admit(self) -> float:
        """Count a request, and return the seconds that it must wait for its turn."""
        with self._lock:
            for name, used in ("max_requests", self.requests), ("max_tokens", self.tokens):
                if used >= self._caps.get(name, math.inf):
                    raise ModelUnavailable(
                        f"{name}={self._caps[name]} is reached, "
                        f"after {self.requests:,} requests and {self.tokens:,} tokens"
                    )
            self.requests += 1
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + self._spacing
            return turn - now

    def record(self, request: Request, reply: Reply) -> None:
        """Count a reply's tokens. What the server did not count is estimated, or no cap would be reached."""
        n_in = reply.input_tokens or _estimated_tokens(request.system, *request.turns)
        n_out = reply.output_tokens or _estimated_tokens(reply.text)
        with self._lock:
            self.tokens += n_in + n_out
            if not (reply.input_tokens or reply.ending == UNPARSABLE or self._has_warned):
                self._has_warned = True
                _log.warning("The server reports no usage, so tokens are estimated for max_tokens.")


def _estimated_tokens(*texts: str) -> int:
    return math.ceil(sum(map(len, texts)) / _CHARACTERS_PER_TOKEN)


# Checking options


def file_path(file: object) -> Path:
    """Return the path that an option names. The command line may have read the name as a number."""
    return Path(str(file)).expanduser()


def checked_settings(
    model: Any = None,
    temperature: Any = None,
    reply_tokens: Any = None,
    thinking: Any = None,
    extra: Any = None,
) -> Settings:
    """Return the settings in one spelling, so that equal ones compare equal, or raise a ValueError."""
    if model is not None:
        model = str(model).strip() or None
    if temperature is not None:
        temperature = number_from("temperature", temperature, 0, 2)
    if reply_tokens is not None:
        reply_tokens = whole_number("reply_tokens", reply_tokens, 1, _MAX_TOKENS)
    if thinking is not None:
        thinking = _checked_thinking(thinking)
    if extra is not None:
        extra = _checked_extra(extra) or None
    return Settings(model, temperature, reply_tokens, thinking, extra)


def _checked_thinking(thinking: object) -> int | str:
    if not isinstance(thinking, str):
        return whole_number("thinking", thinking, 0, _MAX_TOKENS)
    level = thinking.strip().lower()
    if level not in THINKING_LEVELS:
        raise ValueError(
            f"thinking must be 0, a number of tokens or one of {', '.join(THINKING_LEVELS)}, not {thinking!r}"
        )
    return level


def _checked_extra(extra: Any) -> dict[str, Any]:
    try:
        text = json.dumps({**extra})
    except (TypeError, ValueError):
        raise ValueError("""extra must be a JSON object, as in --set 'extra={"top_k": 1}'""") from None
    if scrub(text) != text or re.search(r'"(\w*api.?key|authorization)":', text, re.IGNORECASE):
        raise ValueError(
            "extra is recorded with the results, so a key belongs in the environment and not there"
        )
    fields = json.loads(text)
    for name in _OUR_FIELDS:
        if name in fields:
            raise ValueError(f"extra cannot set {name!r}, on which the client depends")
    return fields
