"""What passes between us and a model's server: requests, replies, faults and keys.

Only a `Reply` is ever scored. Whatever is the service's fault, or a setting's, is raised as an error instead.
Keys come from the environment, and each goes only to the server that it is meant for.
"""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

DEFAULT_MODEL = "gemini-flash-latest"
TRANSCRIPT_VERSION = 4


# Requests and replies


class Settings(NamedTuple):
    """All that decides a model's reply to a request. None leaves a setting to the server."""

    model: str | None = None
    temperature: float | None = None
    reply_tokens: int | None = None
    thinking: int | str | None = None  # tokens, or a level
    extra: dict[str, Any] | None = None  # further fields of each request's body


class Request(NamedTuple):
    """A conversation for the model to go on with, and the JSON schema of its reply."""

    system: str
    turns: tuple[str, ...]  # the user's and the model's in turn, from the user's to the user's
    schema: dict[str, Any]

    @property
    def answer_field(self) -> str:
        """The field without which a reply is no answer."""
        return "action" if "action" in self.schema["properties"] else "answer"


class Reply(NamedTuple):
    """What the model said, and what that cost."""

    text: str
    model: str = ""  # the version that answered
    input_tokens: int = 0
    output_tokens: int = 0
    ending: str = ""  # why it was blocked or cut short, if it was
    transcript_version: int = TRANSCRIPT_VERSION  # a stored reply is read as it was when it was played


# Why a reply ended, in lower case. Services keep adding reasons, so only the model's own are listed.

UNPARSABLE = "unparsable output"  # our name for a reply that the server itself could not read
LENGTH_ENDINGS = ("length", "model_length", "max_tokens", "continuation")
_COMPLETE_ENDINGS = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete")
_REFUSED_ENDINGS = (
    "content_filter",
    "refusal",
    "safety",
    "recitation",
    "language",
    "blocklist",
    "prohibited_content",
    "spii",
)
_MALFORMED_ENDINGS = (
    UNPARSABLE,
    "repetition",
    "tool_calls",
    "function_call",
    "malformed_function_call",
    "unexpected_tool_call",
    "too_many_tool_calls",
)


def is_service_fault(ending: str) -> bool:
    """Whether a reply with this finish reason was ended by the service, and says nothing about the model."""
    return ending.lower() not in (*_COMPLETE_ENDINGS, *LENGTH_ENDINGS, *_REFUSED_ENDINGS, *_MALFORMED_ENDINGS)


# Faults


class ModelError(RuntimeError):
    """The model cannot be asked. That says nothing about its play, so no trial is ever scored for it."""


class ModelUnavailable(ModelError):
    """An outage that outlasted the retries, or a cap or quota that was reached. The run can go on later."""


class ModelMisconfigured(ModelError, ValueError):
    """A key, a model's name or another setting is wrong."""


class ReplyCutOff(ModelMisconfigured):
    """The limit on a reply's length leaves no room for this request's answer."""


class TransientError(Exception):
    """A fault that may pass, with the seconds that the server asks us to wait."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class RequestAdjusted(Exception):
    """The server refused a field, which the client now leaves out or renames. The request can go again."""


# Gemini words a minute's limit and a day's alike. Only the quota's id in the details tells them apart.
_LONG_QUOTA = re.compile(r"per[ _-]?(day|month)|daily|monthly|insufficient_quota", re.IGNORECASE)
_QUOTA_ID = re.compile(r"\b\w+Per(Day|Month)[\w-]*")


def quota_error(status: int, body: str, cause: str, wait: float) -> ModelUnavailable | None:
    """Return the error for a quota or a balance that no retry will outlast, or None for any other fault."""
    is_out_of_credit = status == 402 and not wait  # OpenRouter's 402 with a delay is a short limit
    is_over_quota = status == 429 and _LONG_QUOTA.search(body)
    if not (is_out_of_credit or is_over_quota):
        return None
    message = "the quota or credit is used up"
    if name := _QUOTA_ID.search(body) or _LONG_QUOTA.search(body):
        message += f" ({brief(name[0])})"
    return ModelUnavailable(f"{message}; wait until it is renewed, or raise it ({cause})")


def is_transient(status: int) -> bool:
    """Whether a request that failed with this HTTP status may succeed later."""
    return status in (402, 408, 409, 429) or status >= 500


def retry_after(response: Any) -> float:
    """Return the seconds in a response's Retry-After header, or 0 if it has none."""
    try:
        return float(response.headers.get("retry-after"))
    except (AttributeError, TypeError, ValueError):
        return 0.0


def redirect_error(status: int, response: Any) -> ModelMisconfigured | None:
    """Return the error for a redirect, or None for any other status.

    No redirect is followed: httpx would carry every header but Authorization to the new host.
    """
    if not 300 <= status < 400:
        return None
    location = brief(response.headers.get("location", "another address"))
    return ModelMisconfigured(
        f"the server redirects to {location}, and a key is never sent on; give its final address yourself"
    )


# Keys

GEMINI_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
OPENAI_VARIABLES = ("OPENAI_API_KEY",)
OTHER_VARIABLES = ("WUMPUS_API_KEY",)
NO_KEY = "none"  # local servers want no key, but the SDKs insist on one

_GEMINI_URL = re.compile(r"https://generativelanguage\.googleapis\.com(:443)?(/|$)", re.IGNORECASE)
_OPENAI_URL = re.compile(r"https://([a-z-]+\.)?api\.openai\.com(:443)?(/|$)", re.IGNORECASE)
_SHORTEST_SECRET = 8  # below this it is a placeholder such as "none" or "ollama", and also a common word
_MAX_CAUSE = 600  # characters; Gemini names a limit only after 200 of general advice


def key_variables(url: str) -> tuple[str, ...]:
    """Return the environment variables whose keys may go to this URL. The first that is set counts."""
    if _GEMINI_URL.match(url):
        return GEMINI_VARIABLES
    if _OPENAI_URL.match(url):
        return OPENAI_VARIABLES
    return OTHER_VARIABLES


def key_for(url: str) -> tuple[str, str]:
    """Return the variable that holds this URL's key, or that should, and the key or NO_KEY."""
    variables = key_variables(url)
    for variable in variables:
        key = _key_in(variable)
        if not key:
            continue
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise ModelMisconfigured(f"{variable} holds characters that no key has; copy the key again")
        return variable, key
    return " or ".join(variables), NO_KEY


def _key_in(variable: str) -> str:
    return os.environ.get(variable, "").strip().strip("\"'")


def scrub(text: str) -> str:
    """Return the text with each key replaced by its variable's name. Servers quote keys in their errors."""
    for variable in (*GEMINI_VARIABLES, *OPENAI_VARIABLES, *OTHER_VARIABLES):
        key = _key_in(variable)
        if len(key) >= _SHORTEST_SECRET:
            text = text.replace(key, f"[{variable}]")
    return text


def brief(error: object) -> str:
    """Return a server's error as one short line with no key in it."""
    return " ".join(scrub(str(error)).split())[:_MAX_CAUSE]
