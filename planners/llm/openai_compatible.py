"""One request to an OpenAI-compatible server."""

from __future__ import annotations

import json
import logging
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from planners.llm.exchange import ModelMisconfigured, Reply, Request, RequestAdjusted, TransientError, Tuning
from planners.llm.faults import FAILED_ENDINGS, quota_error, retry_after, transient_error
from planners.llm.keys import OPENAI_VARIABLE, brief, find_key
from wumpus.support.extras import import_extra

_NO_SUCH_MODEL = re.compile(
    r"not a valid model|model.{0,80}(not found|does not exist)|repository not found", re.I
)
_SCHEMA_FIELD = re.compile(
    r"response.format|json.?schema|grammar|structured.output|guided.(json|decod)", re.I
)
_REFUSAL = re.compile(r"not support|unsupported|not implemented|validation error|input should be", re.I)

_log = logging.getLogger("planners")


class OpenAICompatible:
    def __init__(self, model: str | None, base_url: str, tuning: Tuning) -> None:
        self._url, self._tuning = _checked_url(base_url), tuning
        self._takes_schema, self._has_answered = True, False
        # Ollama ignores the newer name, and would reply at any length. So that is sent only on demand.
        self._length_field = "max_tokens"
        if isinstance(tuning.thinking, int) and tuning.thinking:
            raise ModelMisconfigured(
                "with base_url, thinking must be 0 or a level such as low: the API has no budget in tokens"
            )
        if not model:
            raise ModelMisconfigured("base_url needs the name of a model on that server: --set model=NAME")
        self.model, self._openai = model, import_extra("openai", "llm")
        _, key = find_key(OPENAI_VARIABLE) or ("", "none")  # local servers want none, but the SDK insists
        # The SDK's own retries would slip past the rate limit and the caps.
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
            self._length_field: self._tuning.reply_tokens,
            "reasoning_effort": "none" if self._tuning.thinking == 0 else self._tuning.thinking,
        }
        extras = {name: value for name, value in extras.items() if value is not None}
        try:
            completion = self._client.chat.completions.create(
                model=self.model, messages=messages, extra_body=self._tuning.extra, **extras
            )
            fault = _failure_in(completion)
            if fault is None:
                return self._read(completion)
        except self._openai.APIStatusError as error:
            fault = self._meaning_of(error, extras)
        except Exception as error:  # it does not validate answers, so a proxy's page surfaces as any error
            fault = TransientError(f"no proper answer from {self._url}: {brief(error)}")
        raise fault from None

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
        n_in, n_out, n_total = (
            int(getattr(completion.usage, f"{kind}_tokens", 0) or 0)
            for kind in ("prompt", "completion", "total")
        )
        if n_in:
            n_out = max(n_out, n_total - n_in)  # some servers count thinking only in the total
        ending = "" if choice.finish_reason in ("stop", None) else str(choice.finish_reason)
        return Reply(_text_of(choice.message), str(completion.model or self.model), n_in, n_out, ending)

    def _meaning_of(self, error: Any, sent: dict[str, Any]) -> Exception:
        status, cause, wait = error.status_code, brief(error), retry_after(error.response)
        body = str(error.body or error)  # the SDK's message leaves out the code and the details
        if fault := quota_error(status, body, cause, wait):
            return fault
        if status == 404 or _NO_SUCH_MODEL.search(body) or (status == 500 and self._is_unlisted()):
            return ModelMisconfigured(
                f"{self._url} has no model {self.model!r}; check --set model=NAME, "
                f"and that base_url ends in /v1 ({cause})"
            )
        if status in (401, 403):
            return ModelMisconfigured(f"{self._url} wants a valid key in {OPENAI_VARIABLE} ({cause})")
        if "max_tokens" in sent and status in (400, 422) and "max_completion_tokens" in body:
            self._length_field = "max_completion_tokens"
            return RequestAdjusted()
        if "response_format" in sent and _refuses_schema(status, body):
            self._takes_schema = False
            _log.warning("%s refuses the schema, so only the prompt describes it (%s).", self._url, cause)
            return RequestAdjusted()
        return transient_error(status, cause, wait) or ModelMisconfigured(
            f"{self._url} refuses the request ({cause})"
        )


def _refuses_schema(status: int, body: str) -> bool:
    if not _SCHEMA_FIELD.search(body):
        return False
    # Some servers answer a bad request with a 500, but so does one that has crashed in its grammar code.
    return status in (400, 422) or (status in (500, 501) and bool(_REFUSAL.search(body)))


def _failure_in(completion: Any) -> Exception | None:
    """A server that has sent its 200 can only report a failure in the body."""
    choice = completion.choices[0] if completion.choices else None
    error = getattr(completion, "error", None) or getattr(choice, "error", None)
    ending = getattr(choice, "finish_reason", None)
    if not (error or str(ending).lower() in FAILED_ENDINGS):
        return None
    cause = brief(error or f"the reply ended with {ending}")
    code = error.get("code") if isinstance(error, dict) else None
    return quota_error(code if isinstance(code, int) else 200, str(error), cause, 0) or TransientError(cause)


def _text_of(message: Any) -> str:
    """The answer without thinking. Thinking with no answer is kept, in a tag that is left open."""
    content = message.content or ""
    thinking = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
    if isinstance(content, list):
        blocks = [each if isinstance(each, dict) else {"text": each} for each in content]
        thoughts = [each for each in blocks if each.get("type") in ("thinking", "reasoning")]
        content = "".join(str(each.get("text") or "") for each in blocks if each not in thoughts)
        thinking = thinking or thoughts
    text = json.dumps(content) if isinstance(content, dict) else str(content)
    return f"<think>{thinking}" if thinking and not text.strip() else text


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
