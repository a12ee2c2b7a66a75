"""One request to Gemini or to an OpenAI-compatible server.

The SDKs' own retries stay off: google-genai has none unless asked, and openai's are set to 0. Theirs would
slip past the rate limit and the caps.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from planners._llm.exchange import Hiccup, ModelMisconfigured, Reply, Request, is_transient
from planners._llm.keys import GEMINI_VARIABLES, OPENAI_VARIABLE, brief, find_key
from wumpus._extras import import_extra

DEFAULT_GEMINI = "gemini-flash-latest"

_NO_SUCH_MODEL = re.compile(
    r"not a valid model|model.{0,80}(not found|does not exist)|repository not found", re.I
)


class Tuning(NamedTuple):
    timeout: float  # seconds
    temperature: float | None
    reply_tokens: int | None


class Gemini:
    def __init__(self, model: str | None, tuning: Tuning) -> None:
        self.model, self._tuning = model or DEFAULT_GEMINI, tuning
        found = find_key(*GEMINI_VARIABLES)
        if found is None:
            raise ModelMisconfigured(
                f"Gemini needs a key in {' or '.join(GEMINI_VARIABLES)}. "
                "For a local model, use --set base_url=http://localhost:11434/v1 --set model=NAME"
            )
        self._variable, key = found
        self._genai = import_extra("google.genai", "llm")
        options = {"timeout": max(round(1000 * tuning.timeout), 1)}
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
        try:
            return self._read(
                self._client.models.generate_content(model=self.model, contents=contents, config=config)
            )
        except self._genai.errors.APIError as error:
            raise self._meaning_of(error) from None
        except (
            Exception
        ) as error:  # it lets its HTTP library's errors, and the JSON parser's, through as they are
            raise Hiccup(f"{type(error).__name__}: {brief(error)}") from None

    def _read(self, response: Any) -> Reply:
        blocked = response.prompt_feedback and response.prompt_feedback.block_reason
        if not (response.candidates or blocked):
            raise ValueError("the answer holds no reply")
        ending = blocked or response.candidates[0].finish_reason
        ending, usage = getattr(ending, "name", ""), response.usage_metadata
        n_in, n_out, n_thought = (
            getattr(usage, f"{kind}_token_count", 0) or 0 for kind in ("prompt", "candidates", "thoughts")
        )
        version = response.model_version or self.model
        return Reply(
            response.text or "", version, n_in, n_out + n_thought, "" if ending == "STOP" else ending
        )

    def _meaning_of(self, error: Any) -> Exception:
        cause = f"{error.code} {brief(error.message or error.status)}"
        if is_transient(error.code):
            delay = re.search(r"retryDelay': '([\d.]+)s", str(error.details))
            return Hiccup(cause, float(delay[1]) if delay else _retry_after(error.response))
        if error.code in (401, 403) or re.search("api.key", str(error.details), re.I):  # a wrong key is a 400
            return ModelMisconfigured(
                f"Gemini refuses the key in {self._variable}; put a valid one there ({cause})"
            )
        if error.code == 404:
            return ModelMisconfigured(
                f"Gemini has no model {self.model!r}; name another with --set model=NAME ({cause})"
            )
        return ModelMisconfigured(f"Gemini refuses the request ({cause})")


class OpenAICompatible:
    def __init__(self, model: str | None, base_url: str, tuning: Tuning) -> None:
        self._url, self._tuning = _checked_url(base_url), tuning
        self._takes_schema, self._has_answered = True, False
        if not model:
            raise ModelMisconfigured("base_url needs the name of a model on that server: --set model=NAME")
        self.model, self._openai = model, import_extra("openai", "llm")
        _, key = find_key(OPENAI_VARIABLE) or ("", "none")  # local servers want none, but the SDK insists
        self._client = self._openai.OpenAI(
            base_url=self._url, api_key=key, timeout=tuning.timeout, max_retries=0
        )

    def send(self, request: Request) -> Reply:
        messages = [{"role": "system", "content": request.system}]
        messages += [
            {"role": "assistant" if i % 2 else "user", "content": text}
            for i, text in enumerate(request.turns)
        ]
        form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
        extras = {
            "response_format": form if self._takes_schema else None,
            "temperature": self._tuning.temperature,
            "max_tokens": self._tuning.reply_tokens,
        }
        extras = {name: value for name, value in extras.items() if value is not None}
        try:
            return self._read(
                self._client.chat.completions.create(model=self.model, messages=messages, **extras)
            )
        except self._openai.APIStatusError as error:
            raise self._meaning_of(error, sent_schema="response_format" in extras) from None
        except Exception as error:  # it does not validate answers, so a proxy's page surfaces as any error
            raise Hiccup(f"no proper answer from {self._url}: {brief(error)}") from None

    def _is_unlisted(self) -> bool:
        """`transformers serve` answers an unknown model with a bare 500, which would pass for an outage."""
        if not self._has_answered:
            with suppress(Exception):
                # With retries, because the 500 has closed the connection under us.
                listed = self._client.with_options(max_retries=2).models.list()
                return self.model not in [each.id for each in listed]
        return False

    def _read(self, completion: Any) -> Reply:
        choice, self._has_answered = completion.choices[0], True
        n_in, n_out = (
            int(getattr(completion.usage, f"{kind}_tokens", 0) or 0) for kind in ("prompt", "completion")
        )
        ending = "" if choice.finish_reason in ("stop", None) else str(choice.finish_reason)
        return Reply(
            str(choice.message.content or ""), str(completion.model or self.model), n_in, n_out, ending
        )

    def _meaning_of(self, error: Any, sent_schema: bool) -> Exception:
        status, cause = error.status_code, brief(error)
        if status == 404 or _NO_SUCH_MODEL.search(str(error)) or (status == 500 and self._is_unlisted()):
            return ModelMisconfigured(
                f"{self._url} has no model {self.model!r}; check --set model=NAME, "
                f"and that base_url ends in /v1 ({cause})"
            )
        if status in (401, 403):
            return ModelMisconfigured(f"{self._url} wants a valid key in {OPENAI_VARIABLE} ({cause})")
        if sent_schema and re.search("response_format|schema|grammar", str(error), re.I):
            self._takes_schema = False  # the prompt has it too
            return Hiccup(cause)
        if is_transient(status):
            return Hiccup(cause, _retry_after(error.response))
        return ModelMisconfigured(f"{self._url} refuses the request ({cause})")


def _checked_url(text: str) -> str:
    text = str(text).strip()
    text = text if "://" in text else f"http://{text}"
    with suppress(ValueError):
        url = urlsplit(text)
        if (
            url.scheme in ("http", "https")
            and url.hostname
            and url.port != 0
            and not ("@" in text or url.query)
        ):
            return text.rstrip("/").removesuffix("/chat/completions") + "/v1" * (url.path in ("", "/"))
    # It may hold a key, so it is not quoted.
    raise ModelMisconfigured(
        f"base_url must be like http://localhost:11434/v1; a key belongs in {OPENAI_VARIABLE}"
    )


def _retry_after(response: Any) -> float:
    with suppress(AttributeError, TypeError, ValueError):
        return float(response.headers.get("retry-after"))
    return 0.0
