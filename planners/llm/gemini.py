"""One request to Gemini. google-genai does not retry unless it is asked to."""

from __future__ import annotations

import math
import re
from typing import Any

from planners.llm.exchange import ModelMisconfigured, Reply, Request, TransientError, Tuning
from planners.llm.faults import FAILED_ENDINGS, quota_error, retry_after, transient_error
from planners.llm.keys import GEMINI_VARIABLES, brief, find_key
from wumpus.support.extras import import_extra

DEFAULT_MODEL = "gemini-flash-latest"

_API_VERSION = "v1beta"  # google-genai 3 defaults to v1, which has no "-latest" names
_MIN_DEADLINE = 10  # seconds; the service answers a shorter one with a 400


class Gemini:
    def __init__(self, model: str | None, tuning: Tuning) -> None:
        self.model, self._tuning = model or DEFAULT_MODEL, tuning
        found = find_key(*GEMINI_VARIABLES)
        if found is None:
            raise ModelMisconfigured(
                f"Gemini needs a key in {' or '.join(GEMINI_VARIABLES)}. "
                "For a local model, use --set base_url=http://localhost:11434/v1 --set model=NAME"
            )
        self._variable, key = found
        self._genai = import_extra("google.genai", "llm")
        options = {
            "api_version": _API_VERSION,
            "extra_body": tuning.extra or None,
            "timeout": max(round(1000 * tuning.timeout), 1),
            # Without this header the SDK sends our own timeout as the server's deadline.
            "headers": {"X-Server-Timeout": str(max(math.ceil(tuning.timeout), _MIN_DEADLINE))},
        }
        self._client = self._genai.Client(api_key=key, vertexai=False, http_options=options)

    def send(self, request: Request) -> Reply:
        contents = [
            {"role": "model" if i % 2 else "user", "parts": [{"text": text}]}
            for i, text in enumerate(request.turns)
        ]
        config = {
            "system_instruction": request.system,
            "response_mime_type": "application/json",
            "response_json_schema": request.schema,
            "temperature": self._tuning.temperature,
            "max_output_tokens": self._tuning.reply_tokens,
            "automatic_function_calling": {"disable": True},
        }
        if (thinking := self._tuning.thinking) is not None:
            field = "thinking_budget" if isinstance(thinking, int) else "thinking_level"
            config["thinking_config"] = {field: thinking}
        try:
            return self._read(
                self._client.models.generate_content(model=self.model, contents=contents, config=config)
            )
        except self._genai.errors.APIError as error:
            raise self._meaning_of(error) from None
        except Exception as error:  # the SDK passes on its HTTP library's and JSON parser's errors
            raise TransientError(f"{type(error).__name__}: {brief(error)}") from None

    def _read(self, response: Any) -> Reply:
        blocked = response.prompt_feedback and response.prompt_feedback.block_reason
        if not (response.candidates or blocked):
            raise ValueError("the answer holds no reply")
        ending = getattr(blocked or response.candidates[0].finish_reason, "name", "")
        if not blocked and ending.lower() in FAILED_ENDINGS:
            raise ValueError(f"the reply ended with {ending}")
        n_in, n_out, n_thought = (
            getattr(response.usage_metadata, f"{kind}_token_count", 0) or 0
            for kind in ("prompt", "candidates", "thoughts")
        )
        version = response.model_version or self.model
        return Reply(
            response.text or "", version, n_in, n_out + n_thought, "" if ending == "STOP" else ending
        )

    def _meaning_of(self, error: Any) -> Exception:
        cause, details = f"{error.code} {brief(error.message or error.status)}", str(error.details)
        delay = re.search(r"retryDelay': '([\d.]+)s", details)
        wait = float(delay[1]) if delay else retry_after(error.response)
        if fault := quota_error(error.code, details, cause, wait) or transient_error(error.code, cause, wait):
            return fault
        if error.code in (401, 403) or re.search("api.key", details, re.I):  # a wrong key is a 400
            return ModelMisconfigured(
                f"Gemini refuses the key in {self._variable}; put a valid one there ({cause})"
            )
        if error.code == 404:
            return ModelMisconfigured(
                f"Gemini has no model {self.model!r}; name another with --set model=NAME ({cause})"
            )
        return ModelMisconfigured(f"Gemini refuses the request ({cause})")
