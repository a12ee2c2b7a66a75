"""A user's own prompt: text with placeholders such as {history}. Any other braces stay as they are."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from wumpus.support.files import read_text

MAX_BYTES = 100_000

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]+)\}")
_DIVIDER = re.compile(r"^---[ \t]*\n", re.MULTILINE)


def template_text(template: object, names: Collection[str]) -> str | None:
    """From a file's path, or from the text itself, which has a placeholder."""
    if template is None:
        return None
    if not isinstance(template, str | os.PathLike):
        raise ValueError(f"template must be a file or text, not {template!r:.60}")
    if not _PLACEHOLDER.search(text := str(template)):
        if not os.path.isfile(path := Path(text).expanduser()):  # noqa: PTH113  (a long name is no error)
            raise ValueError(f"there is no template file {text[:100]}")
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"the template {path} is over the limit of {MAX_BYTES:,} bytes")
        text = read_text(path)
    found = _PLACEHOLDER.findall(text)
    if (unknown := [name for name in found if name not in names]) or not found:
        what = f"has an unknown placeholder {{{unknown[0]}}}" if found else "has no placeholder"
        raise ValueError(f"the template {what}; it may use {', '.join(f'{{{name}}}' for name in names)}")
    return text.strip()


def fill(template: str | None, values: Mapping[str, str]) -> tuple[str, str]:
    """The system prompt and the user's turn, divided by a line of ---. With none, the first is ours."""
    *system, turn = _DIVIDER.split(template or "{prompt}", maxsplit=1)
    first, second = (
        _PLACEHOLDER.sub(lambda match: values[match[1]], each.strip())
        for each in ("".join(system) or "{system}", turn)
    )
    return first, second
