"""What passes between us and a model, and the ways in which that fails."""

from __future__ import annotations

from typing import Any, NamedTuple


class Tuning(NamedTuple):
    timeout: float  # seconds
    temperature: float | None
    reply_tokens: int | None
    thinking: int | str | None  # tokens, or a level
    extra: dict[str, Any]  # further fields of each request's body


class Request(NamedTuple):
    system: str
    turns: tuple[str, ...]  # the user's and the model's in turn, from the user's to the user's
    schema: dict[str, Any]

    @property
    def answer_field(self) -> str:
        """The field without which a reply is no answer."""
        return "action" if "action" in self.schema["properties"] else "answer"


class Reply(NamedTuple):
    text: str
    model: str = ""  # the version that answered
    input_tokens: int = 0
    output_tokens: int = 0
    ending: str = ""  # why it was blocked or cut short, if it was
    from_v1: bool = False  # from a transcript of version 1, and to be read as it was then


class ModelError(RuntimeError):
    """The model cannot be asked. That says nothing about its play, so no trial is ever scored for it."""


class ModelUnavailable(ModelError):
    """An outage that outlasted the retries, or a cap or quota that was reached. The run can go on later."""


class ModelMisconfigured(ModelError, ValueError):
    """A key, a model's name or another setting is wrong."""


class ReplyCutOff(ModelMisconfigured):
    """The limit on a reply's length leaves no room for this request's answer."""


class TransientError(Exception):
    """A fault that may pass."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class RequestAdjusted(Exception):
    """The server refused a field, which the client now leaves out or renames. The request can go again."""
