"""A language model that can be relied on for a long run."""

from __future__ import annotations

import copy
import json
import logging
import os
import re
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from planners.llm.exchange import (
    ModelError,
    ModelMisconfigured,
    ModelUnavailable,
    Reply,
    ReplyCutOff,
    Request,
    RequestAdjusted,
    TransientError,
    Tuning,
)
from planners.llm.gemini import Gemini
from planners.llm.keys import scrub
from planners.llm.meter import Meter
from planners.llm.openai_compatible import OpenAICompatible
from planners.llm.replies import is_cut_off
from planners.llm.transcript import Label, Recorder, Recording
from planners.llm.truncation import TruncationCheck
from wumpus.support.checks import number_from, positive_number, true_or_false, whole_number

MAX_WAIT = 120.0  # seconds between two attempts; a server that asks for more is out for now
MAX_CUT_OFF = 3  # replies in a row to one request
THINKING_LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max")

_OUR_FIELDS = ("model", "messages", "contents", "stream")

File = str | os.PathLike[str]
Service = Gemini | OpenAICompatible

_log = logging.getLogger("planners")


class LanguageModel:
    """Gemini, or with `base_url` an OpenAI-compatible server. Many threads may share one.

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
        max_requests: Raise ModelUnavailable after this many, retries included.
        max_tokens: Likewise, once this many tokens have gone in and come out.
        transcript: A file to which every request and reply is appended.
        reuse: Take the replies that `transcript` already has, so that no game is paid for twice.
        replay: A transcript to take all replies from. No model is asked.
        extra: Fields that are added to the body of each request as they are, such as {"top_k": 1}.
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
        tuning = Tuning(
            positive_number("timeout", timeout),
            None if temperature is None else number_from("temperature", temperature, 0, 2),
            None if reply_tokens is None else whole_number("reply_tokens", reply_tokens, 1, 10**7),
            None if thinking is None else _checked_thinking(thinking),
            checked_extra(extra),
        )
        self._retries, self._backoff = (
            whole_number("retries", retries, 0, 100),
            number_from("backoff", backoff, 0, MAX_WAIT),
        )
        self._meter = Meter(rpm, max_requests, max_tokens)
        written, self._replay = (
            None if file is None else Path(str(file)).expanduser() for file in (transcript, replay)
        )
        self._recorder = Recorder(written) if written else None
        source = self._replay or (
            written if true_or_false("reuse", reuse) and written and written.exists() else None
        )
        self._recording = Recording(source) if source else None
        self._service: Service | None = None
        if replay is None:
            name = None if model is None else str(model).strip()
            self._service = (
                Gemini(name, tuning) if base_url is None else OpenAICompatible(name, base_url, tuning)
            )
        self._variant: Label = {}
        self._check_truncation = TruncationCheck()
        self._closed = threading.Event()

    @property
    def requests(self) -> int:
        """How many have been sent, retries included."""
        return self._meter.requests

    @property
    def tokens(self) -> int:
        """How many have gone in and come out, as the server counts them, or else by an estimate."""
        return self._meter.tokens

    def __repr__(self) -> str:
        return f"LanguageModel({self._service.model!r})" if self._service else "LanguageModel(replay=...)"

    def cancellable_copy(self) -> LanguageModel:
        """The same model, limits and transcript, with requests that can be cancelled by themselves."""
        other = copy.copy(self)
        other._closed = threading.Event()
        return other

    def as_variant(self, settings: Label, first: LanguageModel) -> LanguageModel:
        """A copy that counts against the limits of `first`, and whose transcript entries carry `settings`."""
        other = copy.copy(self)
        other._variant, other._meter = settings, first._meter
        return other

    def cancel(self) -> None:
        """End the waits of all threads, and refuse further requests."""
        self._closed.set()

    def _ask(self, label: Label, number: int, request: Request) -> Reply:
        label = label | self._variant
        if self._recording and (reply := self._recording.find(label, number, request)):
            return reply
        if self._service is None:
            assert self._recording
            raise ModelMisconfigured(
                f"{self._replay} has no reply to request {number} of the game {label}; its last game is "
                f"{self._recording.last_label}. Replay with the seed, rules and scaffold options that made it"
            )
        reply = self._whole_reply(self._service, request)
        reply = reply._replace(
            text=_plain(reply.text), model=_plain(reply.model), ending=_plain(reply.ending)
        )
        if self._recorder:
            self._recorder.add(label, number, request, reply)
        return reply

    def _whole_reply(self, service: Service, request: Request) -> Reply:
        """A reply that a setting has spoiled never leaves here, so it is neither played nor recorded."""
        for _ in range(MAX_CUT_OFF):
            reply = self._send(service, request)
            if isinstance(service, OpenAICompatible):
                self._check_truncation(request, reply, partial(self._send, service))
            if not is_cut_off(reply, request.answer_field):
                return reply
            _log.warning("A reply of %s was cut off before its answer, and is not played.", service.model)
        raise ReplyCutOff(
            f"{MAX_CUT_OFF} replies in a row from {service.model} were cut off before their answer. "
            "Allow longer ones with --set reply_tokens=N or a larger context window on the server, "
            "or less thinking with --set thinking=low or 0"
        )

    def _send(self, service: Service, request: Request) -> Reply:
        n_failed = 0
        while True:
            self._wait(self._meter.admit())
            try:
                reply = service.send(request)
            except RequestAdjusted:  # once at most for each field, so it uses no retry
                continue
            except TransientError as error:
                pause = max(min(self._backoff * 2**n_failed, MAX_WAIT), error.retry_after)
                n_failed += 1
                if n_failed > self._retries or pause > MAX_WAIT:
                    raise ModelUnavailable(
                        f"{service.model} is unavailable after {n_failed} attempts ({error})"
                    ) from None
                _log.warning("%s failed (%s); trying again in %.3g s.", service.model, error, pause)
                self._wait(pause)
            else:
                self._meter.record(request, reply)
                return reply

    def _wait(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise ModelError("the run was stopped")


def _checked_thinking(thinking: int | str) -> int | str:
    if not isinstance(thinking, str):
        return whole_number("thinking", thinking, 0, 10**7)
    if (level := thinking.strip().lower()) not in THINKING_LEVELS:
        raise ValueError(
            f"thinking must be 0, a number of tokens or one of {', '.join(THINKING_LEVELS)}, not {thinking!r}"
        )
    return level


def checked_extra(extra: object) -> dict[str, Any]:
    """They are recorded with the results, so they may hold no key."""
    try:
        text = json.dumps({} if extra is None else {**extra})  # type: ignore[dict-item]
    except (TypeError, ValueError):
        raise ValueError("""extra must be a JSON object, as in --set 'extra={"top_k": 1}'""") from None
    if scrub(text) != text or re.search(r'"(\w*api.?key|authorization)":', text, re.IGNORECASE):
        raise ValueError(
            "extra is recorded with the results, so a key belongs in the environment and not there"
        )
    if taken := [name for name in _OUR_FIELDS if name in json.loads(text)]:
        raise ValueError(f"extra cannot set {taken[0]!r}, on which the client depends")
    return json.loads(text)


def _plain(text: str) -> str:
    """With no key in it, and no half of a surrogate pair, which could not be sent back."""
    return scrub(text).encode(errors="replace").decode()
