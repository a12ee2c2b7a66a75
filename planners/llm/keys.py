"""Keys come from the environment, and go nowhere but to their service."""

from __future__ import annotations

import os

from planners.llm.exchange import ModelMisconfigured

GEMINI_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
OPENAI_VARIABLE = "OPENAI_API_KEY"

_SHORTEST_SECRET = 8  # below this it is a placeholder such as "none" or "ollama", and also a common word
_MAX_CAUSE = 600  # characters; Gemini names a limit only after 200 of general advice


def _key_in(variable: str) -> str:
    return os.environ.get(variable, "").strip().strip("\"'")


def find_key(*variables: str) -> tuple[str, str] | None:
    """The first of these variables that is set, and its key."""
    for variable in variables:
        if key := _key_in(variable):
            if not (key.isascii() and key.isprintable()) or " " in key:
                raise ModelMisconfigured(f"{variable} holds characters that no key has; copy the key again")
            return variable, key
    return None


def scrub(text: str) -> str:
    """Servers quote keys in their errors, so all that comes from one passes through here."""
    for variable in (*GEMINI_VARIABLES, OPENAI_VARIABLE):
        if len(key := _key_in(variable)) >= _SHORTEST_SECRET:
            text = text.replace(key, f"[{variable}]")
    return text


def brief(error: object) -> str:
    return " ".join(scrub(str(error)).split())[:_MAX_CAUSE]
