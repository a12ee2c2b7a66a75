"""The client for OpenAI and for servers that copy its API, such as Ollama, llama.cpp and vLLM.

`send` makes one request for a reply. It returns the model's own reply, or raises the error from `exchange`
that says whether to try again. The servers differ in how they report a fault, and Ollama does not report at
all that a text has outgrown its context window. `check_context_window` looks for that.
"""

from __future__ import annotations

import json
import logging
import re
import secrets
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from planners.llm.exchange import (
    OPENAI_VARIABLES,
    OTHER_VARIABLES,
    UNPARSABLE,
    ModelMisconfigured,
    Reply,
    Request,
    RequestAdjusted,
    Settings,
    TransientError,
    brief,
    is_service_fault,
    is_transient,
    key_for,
    key_variables,
    quota_error,
    redirect_error,
    retry_after,
)
from wumpus.support.runtime import import_extra

# What servers say in their errors.
_NO_SUCH_MODEL = re.compile(
    r"not a valid model|model.{0,80}(not found|does not exist)|repository not found", re.IGNORECASE
)
_SCHEMA_FIELD = re.compile(
    r"response.format|json.?schema|grammar|structured.output|guided.(json|decod)", re.IGNORECASE
)
_UNSUPPORTED = re.compile(
    r"not support|unsupported|not implemented|validation error|input should be", re.IGNORECASE
)
_UNPARSABLE_OUTPUT = re.compile(
    r"Failed to parse input at pos \d"  # llama.cpp
    r"|model produced output that does not match the expected"  # its later builds
    r"|error parsing tool call: raw="  # Ollama
)

_PLAIN_HEADERS = (
    "host",
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "user-agent",
)
_OLLAMA_FINGERPRINT = "fp_ollama"
_ENLARGE_THE_WINDOW = "Give it a larger context window; for Ollama, raise OLLAMA_CONTEXT_LENGTH or num_ctx"

_log = logging.getLogger("planners")


class OpenAICompatible:
    """One model on the server at `base_url`. `timeout` is in seconds."""

    def __init__(self, base_url: str, settings: Settings, timeout: float) -> None:
        self._url = _checked_url(base_url)
        if isinstance(settings.thinking, int) and settings.thinking:
            raise ModelMisconfigured(
                "with base_url, thinking must be 0 or a level such as low: the API has no budget in tokens"
            )
        if not settings.model:
            raise ModelMisconfigured("base_url needs the name of a model on that server: --set model=NAME")
        self.model = settings.model
        self._settings = settings
        self._timeout = timeout

        # What the server's answers teach us about it.
        self._takes_schema = True
        self._length_field = "max_tokens"  # Ollama ignores the newer name, so that is sent only on demand
        self._version: str | None = None  # of the model that last answered
        self._is_ollama = False
        self._ollama_window: int | None = None
        self._has_warned_of_window = False
        self._prompt_check = _CutPromptCheck()

        self._openai = import_extra("openai", "llm")
        self._key_variable, key = key_for(self._url)
        hooks = []
        if key_variables(self._url) != OPENAI_VARIABLES:
            hooks.append(partial(_keep_to_plain_headers, key))
        self._http = self._openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": hooks})
        weakref.finalize(self, self._http.close)
        # The SDK's own retries would slip past the rate limit and the caps.
        self._client = self._openai.OpenAI(
            base_url=self._url, api_key=key, timeout=timeout, max_retries=0, http_client=self._http
        )

    def send(self, request: Request) -> Reply:
        """Return the model's reply to one request."""
        messages = [{"role": "system", "content": request.system}]
        for i, text in enumerate(request.turns):
            messages.append({"role": "assistant" if i % 2 else "user", "content": text})
        fields = self._optional_fields(request)
        try:
            completion = self._client.chat.completions.create(
                model=self.model, messages=messages, extra_body=self._settings.extra, **fields
            )
            fault = _fault_in(completion)
            if fault is None:
                return self._read(completion)
        except self._openai.APIStatusError as error:
            if error.status_code == 500 and _UNPARSABLE_OUTPUT.search(str(error.body)):
                return Reply("", self._version or self.model, ending=UNPARSABLE)
            fault = self._meaning_of(error, fields)
        except Exception as error:  # the SDK validates no answer, so a proxy's page surfaces as any error
            fault = TransientError(f"no proper answer from {self._url}: {brief(error)}")
        raise fault from None

    def _optional_fields(self, request: Request) -> dict[str, Any]:
        settings = self._settings
        fields: dict[str, Any] = {}
        if self._takes_schema:
            schema = {"name": "reply", "schema": request.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        if settings.temperature is not None:
            fields["temperature"] = settings.temperature
        if settings.reply_tokens is not None:
            fields[self._length_field] = settings.reply_tokens
        if settings.thinking is not None:
            fields["reasoning_effort"] = "none" if settings.thinking == 0 else settings.thinking
        return fields

    def _read(self, completion: Any) -> Reply:
        choice = completion.choices[0]
        self._version = str(completion.model or self.model)
        self._is_ollama = getattr(completion, "system_fingerprint", None) == _OLLAMA_FINGERPRINT

        def n_tokens(kind: str) -> int:
            return int(getattr(completion.usage, f"{kind}_tokens", 0) or 0)

        n_in = n_tokens("prompt")
        n_out = n_tokens("completion")
        if n_in:
            n_out = max(n_out, n_tokens("total") - n_in)  # some servers count thinking only in the total
        ending = "" if choice.finish_reason in ("stop", None) else str(choice.finish_reason)
        return Reply(_text_of(choice.message), self._version, n_in, n_out, ending)

    def _meaning_of(self, error: Any, fields: dict[str, Any]) -> Exception:
        """Return our own error for one of the SDK's, given the optional fields that the request had."""
        status = error.status_code
        cause = brief(error)
        wait = retry_after(error.response)
        body = str(error.body or error)  # the SDK's message leaves out the code and the details

        if fault := redirect_error(status, error.response) or quota_error(status, body, cause, wait):
            return fault
        if status == 404 or _NO_SUCH_MODEL.search(body) or self._is_for_unlisted_model(error):
            return ModelMisconfigured(
                f"{self._url} has no model {self.model!r}; check --set model=NAME, "
                f"and that base_url ends in /v1 ({cause})"
            )
        if status in (401, 403):
            return ModelMisconfigured(f"{self._url} wants a valid key in {self._key_variable} ({cause})")
        if "max_tokens" in fields and status in (400, 422) and "max_completion_tokens" in body:
            self._length_field = "max_completion_tokens"
            return RequestAdjusted()
        if "response_format" in fields and _refuses_schema(status, body):
            self._takes_schema = False
            _log.warning("%s refuses the schema, so only the prompt describes it (%s).", self._url, cause)
            return RequestAdjusted()
        if is_transient(status):
            return TransientError(cause, wait)
        return ModelMisconfigured(f"{self._url} refuses the request ({cause})")

    def _is_for_unlisted_model(self, error: Any) -> bool:
        """Whether this is the bare 500 with which `transformers serve` answers a model that it cannot load.

        A 500 that gives its cause in JSON is an outage, whatever the server lists: llama.cpp serves any name.
        """
        if error.status_code != 500 or isinstance(error.body, dict) or self._version is not None:
            return False
        try:
            # With retries, because the 500 has closed the connection under us.
            listed = [_untagged(model.id) for model in self._client.with_options(max_retries=2).models.list()]
        except Exception:
            return False
        return _untagged(self.model) not in listed

    def check_context_window(self, request: Request, reply: Reply, send: Callable[[Request], Reply]) -> None:
        """Raise ModelMisconfigured if the model did not see its whole prompt while it wrote this reply.

        The check may `send` one more request.
        """
        if self._is_ollama and reply.input_tokens:
            # When a reply fills the window, Ollama drops the start of the prompt and lets the model write on.
            window = self._ask_ollama_for_window()
            if window and reply.input_tokens + reply.output_tokens > window:
                raise ModelMisconfigured(
                    f"a prompt of {reply.input_tokens:,} tokens and its reply of {reply.output_tokens:,} "
                    f"overran the server's window of {window:,}, so the model lost part of the prompt. "
                    f"{_ENLARGE_THE_WINDOW}. If the model never stops, limit it with --set reply_tokens=N"
                )
        self._prompt_check.check(request, reply, send)

    def _ask_ollama_for_window(self) -> int | None:
        """Return the context length with which Ollama last had the model loaded, or None if it never said."""
        with suppress(Exception):  # a proxy may pass on only /v1, and older versions give no length
            response = self._http.get(f"{self._url.removesuffix('/v1')}/api/ps", timeout=self._timeout)
            for loaded in response.json()["models"]:
                if _untagged(loaded["name"]) == _untagged(self.model):
                    self._ollama_window = int(loaded["context_length"])
        if not (self._ollama_window or self._has_warned_of_window):
            self._has_warned_of_window = True
            _log.warning("Ollama does not tell its context length, so a reply may overrun it unnoticed.")
        return self._ollama_window


def _checked_url(base_url: str) -> str:
    """Return the URL to which the SDK adds /chat/completions, from any usual way of writing it."""
    text = str(base_url).strip()
    if "://" not in text:
        text = f"http://{text}"
    with suppress(ValueError):  # from a port that is no number
        url = urlsplit(text)
        may_hold_key = "@" in text or url.query
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not may_hold_key:
            text = text.rstrip("/").removesuffix("/chat/completions")
            return f"{text}/v1" if url.path in ("", "/") else text
    # It may hold a key, so it is not quoted.
    raise ModelMisconfigured(
        f"base_url must be like http://localhost:11434/v1; a key belongs in {OTHER_VARIABLES[0]}"
    )


def _keep_to_plain_headers(key: str, request: Any) -> None:
    """Remove the headers that the SDK adds from OPENAI_ORG_ID and the like. They are for OpenAI alone."""
    for name in list(request.headers):
        if name.lower() not in _PLAIN_HEADERS:
            del request.headers[name]
    request.headers["Authorization"] = f"Bearer {key}"


def _untagged(model: str) -> str:
    """Return one name for each of Ollama's models. It ignores case, and llama3.2 means llama3.2:latest."""
    return model.lower().removesuffix(":latest")


def _refuses_schema(status: int, body: str) -> bool:
    if not _SCHEMA_FIELD.search(body):
        return False
    # Some servers answer a bad request with a 500, but so does one that has crashed in its grammar code.
    return status in (400, 422) or (status in (500, 501) and bool(_UNSUPPORTED.search(body)))


def _fault_in(completion: Any) -> Exception | None:
    """Return the fault that a server reports in the body, having already sent its 200, or None."""
    choice = completion.choices[0] if completion.choices else None
    error = getattr(completion, "error", None) or getattr(choice, "error", None)
    ending = str(getattr(choice, "finish_reason", None) or "")
    if not (error or is_service_fault(ending)):
        return None
    cause = brief(error or f"the reply ended with {ending}")
    status = 200
    if isinstance(error, dict) and isinstance(error.get("code"), int):
        status = error["code"]
    return quota_error(status, str(error), cause, 0) or TransientError(cause)


def _text_of(message: Any) -> str:
    """Return a message without its thinking. Thinking with no answer is kept, in a tag that is left open."""
    content = message.content or ""
    thinking = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
    if isinstance(content, list):
        blocks = [block if isinstance(block, dict) else {"text": block} for block in content]
        thoughts = [block for block in blocks if block.get("type") in ("thinking", "reasoning")]
        content = "".join(str(block.get("text") or "") for block in blocks if block not in thoughts)
        thinking = thinking or thoughts
    text = json.dumps(content) if isinstance(content, dict) else str(content)
    if thinking and not text.strip():
        return f"<think>{thinking}"
    return text


# Tokenizers split text about here before they merge, so a prompt has about this many tokens or more.
_PIECE = re.compile(r"[^\W\d_]+|\d+|[^\w\s]+")
_MIN_TOKENS_PER_PIECE = 0.9
_MIN_WINDOW = 128  # a lower count is missing, a placeholder, or what a cache left to do
_WINDOW_STEP = 256  # windows are usually multiples of this


class _CutPromptCheck:
    """Notices that a server has cut a prompt to fit its context window.

    The only sign is the count of input tokens, which a prompt cache or an efficient tokenizer can lower too.
    So a doubtful count is tested: the prompt is sent again with padding. If it was cut, the count stays.
    """

    def __init__(self) -> None:
        self._fitting_pieces = 0  # of the longest prompt that has passed the test
        self._largest = (0, 0)  # the highest count of tokens so far, and its prompt's pieces

    def check(self, request: Request, reply: Reply, send: Callable[[Request], Reply]) -> None:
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
                f"the server cut the prompt to {n_tokens:,} tokens. {_ENLARGE_THE_WINDOW}"
            )
        if n_padded > n_tokens:
            self._fitting_pieces = n_pieces
