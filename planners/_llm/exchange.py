"""What passes between us and a model, and the ways in which that fails."""

from __future__ import annotations

from typing import Any, NamedTuple


class Request(NamedTuple):
    system: str
    turns: tuple[str, ...]  # the user's and the model's in turn, from the user's to the user's
    schema: dict[str, Any]


class Reply(NamedTuple):
    text: str
    model: str = ""  # the version that answered
    input_tokens: int = 0
    output_tokens: int = 0
    ending: str = ""  # why it was blocked or cut short, if it was


class ModelError(RuntimeError):
    """The model cannot be asked. That says nothing about its play, so no trial is ever scored for it."""


class ModelUnavailable(ModelError):
    """An outage that outlasted the retries, or a cap that was reached. The run can go on later."""


class ModelMisconfigured(ModelError, ValueError):
    """A key, a model's name or another setting is wrong."""


class Hiccup(Exception):
    """A fault that may pass."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def is_transient(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500
