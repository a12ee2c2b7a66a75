"""The client for Gemini, through google-genai.

`send` makes exactly one HTTP request, so that `LanguageModel` can count them all. It returns the model's own
reply, or raises the error from `exchange` that says whether to try again.
"""

from __future__ import annotations

import math
import os
import re
from typing import Any

from planners.llm.exchange import (
    DEFAULT_MODEL,
    GEMINI_VARIABLES,
    NO_KEY,
    ModelMisconfigured,
    Reply,
    Request,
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

_URL = "https://generativelanguage.googleapis.com/"
_URL_VARIABLE = "GOOGLE_GEMINI_BASE_URL"  # the SDK's own, for a gateway
_API_VERSION = "v1beta"  # google-genai 3 defaults to v1, which has no "-latest" names
_MIN_DEADLINE = 10  # seconds; the service answers a shorter one with a 400


class Gemini:
    """One of Gemini's models. `timeout` is in seconds."""

    def __init__(self, settings: Settings, timeout: float) -> None:
        self.model = settings.model or DEFAULT_MODEL
        self._settings = settings
        url = os.environ.get(_URL_VARIABLE, "").strip() or _URL
        self._is_google = key_variables(url) == GEMINI_VARIABLES
        self._key_variable, key = key_for(url)
        if self._is_google and key == NO_KEY:
            raise ModelMisconfigured(
                f"Gemini needs a key in {self._key_variable}. "
                "For a local model, use --set base_url=http://localhost:11434/v1 --set model=NAME"
            )
        self._genai = import_extra("google.genai", "llm")
        options = {
            "base_url": url,  # given outright, so that the SDK cannot choose another than the key is for
            "api_version": _API_VERSION,
            "extra_body": settings.extra,
            "timeout": max(round(1000 * timeout), 1),
            # Without this header the SDK sends our own timeout as the server's deadline.
            "headers": {"X-Server-Timeout": str(max(math.ceil(timeout), _MIN_DEADLINE))},
            "client_args": {"follow_redirects": False},
        }
        self._client = self._genai.Client(api_key=key, vertexai=False, http_options=options)

    def send(self, request: Request) -> Reply:
        """Return the model's reply to one request."""
        contents = [
            {"role": "model" if i % 2 else "user", "parts": [{"text": text}]}
            for i, text in enumerate(request.turns)
        ]
        try:
            response = self._client.models.generate_content(
                model=self.model, contents=contents, config=self._config(request)
            )
            return self._read(response)
        except self._genai.errors.APIError as error:
            raise self._meaning_of(error) from None
        except Exception as error:  # the SDK passes on its HTTP library's and JSON parser's errors
            raise TransientError(f"{type(error).__name__}: {brief(error)}") from None

    def _config(self, request: Request) -> dict[str, Any]:
        config = {
            "system_instruction": request.system,
            "response_mime_type": "application/json",
            "response_json_schema": request.schema,
            "temperature": self._settings.temperature,
            "max_output_tokens": self._settings.reply_tokens,
            # Either of these would make further requests, past the rate limit and the caps.
            "automatic_function_calling": {"disable": True},
            "automatic_continuation": False,
        }
        thinking = self._settings.thinking
        if isinstance(thinking, int):
            config["thinking_config"] = {"thinking_budget": thinking}
        elif thinking is not None:
            config["thinking_config"] = {"thinking_level": thinking}
        return config

    def _read(self, response: Any) -> Reply:
        """Return the reply in a response. Raise a ValueError if the service ended it."""
        if response.prompt_feedback and response.prompt_feedback.block_reason:
            ending = response.prompt_feedback.block_reason.name
        elif response.candidates and response.candidates[0].finish_reason:
            ending = response.candidates[0].finish_reason.name
        else:
            raise ValueError("the answer holds no finished reply")
        if is_service_fault(ending):
            raise ValueError(f"the reply ended with {ending}")

        def n_tokens(kind: str) -> int:
            return getattr(response.usage_metadata, f"{kind}_token_count", 0) or 0

        return Reply(
            text=response.text or "",
            model=response.model_version or self.model,
            input_tokens=n_tokens("prompt"),
            output_tokens=n_tokens("candidates") + n_tokens("thoughts"),
            ending="" if ending == "STOP" else ending,
        )

    def _meaning_of(self, error: Any) -> Exception:
        """Return our own error for one of the SDK's."""
        status = error.code
        cause = f"{status} {brief(error.message or error.status)}"
        details = str(error.details)
        delay = re.search(r"retryDelay': '([\d.]+)s", details)
        wait = float(delay[1]) if delay else retry_after(error.response)

        if fault := redirect_error(status, error.response) or quota_error(status, details, cause, wait):
            return fault
        if is_transient(status):
            return TransientError(cause, wait)
        if status in (401, 403) or re.search("api.key", details, re.IGNORECASE):  # a wrong key is a 400
            server = "Gemini" if self._is_google else f"the server in {_URL_VARIABLE}"
            return ModelMisconfigured(f"{server} wants a valid key in {self._key_variable} ({cause})")
        if status == 404:
            return ModelMisconfigured(
                f"Gemini has no model {self.model!r}; name another with --set model=NAME ({cause})"
            )
        return ModelMisconfigured(f"Gemini refuses the request ({cause})")
