"""Which failures of a service pass by themselves, for both clients."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from planners.llm.exchange import ModelUnavailable, TransientError
from planners.llm.keys import brief

# Finish reasons, in lower case, with which a server reports its own failure under HTTP 200.
FAILED_ENDINGS = ("error", "abort", "insufficient_system_resource", "other", "malformed_response")

# Gemini words a minute's limit and a day's alike. Only the quota's id in the details tells them apart.
_LONG_QUOTA = re.compile(r"per[ _-]?(day|month)|daily|monthly|insufficient_quota", re.I)
_QUOTA_ID = re.compile(r"\b\w+Per(Day|Month)[\w-]*")


def quota_error(status: int, body: str, cause: str, wait: float) -> ModelUnavailable | None:
    """For a quota or a balance that no retry will outlast. OpenRouter's 402 with a delay is a short limit."""
    if not ((status == 402 and not wait) or (status == 429 and _LONG_QUOTA.search(body))):
        return None
    name = _QUOTA_ID.search(body) or _LONG_QUOTA.search(body)
    return ModelUnavailable(
        f"the quota or credit is used up{f' ({brief(name[0])})' if name else ''}; "
        f"wait until it is renewed, or raise it ({cause})"
    )


def transient_error(status: int, cause: str, wait: float) -> TransientError | None:
    return TransientError(cause, wait) if status in (402, 408, 409, 429) or status >= 500 else None


def retry_after(response: Any) -> float:
    with suppress(AttributeError, TypeError, ValueError):
        return float(response.headers.get("retry-after"))
    return 0.0
