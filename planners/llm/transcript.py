"""Every request and its reply, as JSON Lines, to be replayed or reused.

A `Recorder` only ever appends, so a kill can tear nothing but the last line. One file may hold the runs of
several models. Each line therefore has the model's settings, and a `Recording` takes the replies of one.
Lines of older versions are brought up to date as they are read.
"""

from __future__ import annotations

import hashlib
import json
import logging
import re
import threading
from codecs import BOM_UTF8
from collections.abc import Sequence
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from planners.llm.exchange import (
    DEFAULT_MODEL,
    TRANSCRIPT_VERSION,
    ModelMisconfigured,
    ModelUnavailable,
    Reply,
    Request,
    Settings,
    is_service_fault,
)
from planners.llm.prompts import REPLY_IN_JSON, REQUIRED_FIELDS
from planners.llm.replies import is_cut_off
from wumpus.support.checks import check_version
from wumpus.support.files import read_text

_OPENING = b'{"transcript_version"'
_REPLY_TYPES = {"text": str, "model": str, "input_tokens": int, "output_tokens": int, "ending": str}

Label = dict[str, Any]  # which game or question a request belongs to

_log = logging.getLogger("planners")


class Entry(NamedTuple):
    """One line of a transcript."""

    settings: Settings | None  # None for a game from before version 4, which did not record them
    label: Label
    key: bytes  # a digest of the label, the request and its number
    reply: Reply


# Writing


class Recorder:
    """Appends to a transcript, from any thread. The file is made with the first reply."""

    def __init__(self, path: Path) -> None:
        if path.is_dir() or not path.parent.is_dir():
            raise ModelMisconfigured(
                f"cannot write the transcript {path}: it must be a file in a folder that exists"
            )
        if path.is_file() and not _opens_as_transcript(path):
            raise ModelMisconfigured(f"cannot add to {path}: it is no transcript in UTF-8")
        self.path = path
        self._lock = threading.Lock()

    def add(self, settings: Settings, label: Label, number: int, request: Request, reply: Reply) -> None:
        """Append one line. Raise ModelUnavailable if it cannot be written."""
        record = {
            "transcript_version": TRANSCRIPT_VERSION,
            "settings": settings._asdict(),
            "game": label,
            "number": number,
            "request": request._asdict(),
            "reply": {name: getattr(reply, name) for name in _REPLY_TYPES},
        }
        line = json.dumps(record).encode() + b"\n"
        try:
            with self._lock, self.path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                if file.read(1) not in (b"", b"\n"):  # a kill has torn the last line
                    line = b"\n" + line
                file.write(line)
        except OSError as error:
            raise ModelUnavailable(f"cannot write the transcript {self.path}: {error.strerror}") from None


def _opens_as_transcript(path: Path) -> bool:
    """Whether the file starts as a transcript does. It may be empty, or torn within its first word."""
    with path.open("rb") as file:
        start = file.read(len(_OPENING) + len(BOM_UTF8)).removeprefix(BOM_UTF8)[: len(_OPENING)]
    return _OPENING.startswith(start.partition(b"\n")[0] or start)


# Choosing the replies of one model


class Recording:
    """One model's replies. Of two to the same request in the same game, the later one counts."""

    def __init__(self, path: Path | None, settings: Settings, entries: Sequence[Entry]) -> None:
        self.path = path
        self.settings = settings
        self.last_label = entries[-1].label if entries else {}
        self._replies = {entry.key: entry.reply for entry in entries}

    def find(self, label: Label, number: int, request: Request) -> Reply | None:
        """Return the stored reply to exactly this request, or None."""
        return self._replies.get(_key(label, number, request))


def to_reuse(path: Path, settings: Settings) -> Recording:
    """Return the replies that are known to come from this model with these settings."""
    entries = read_transcript(path)
    n_unknown = sum(entry.settings is None for entry in entries)
    if n_unknown:
        _log.warning(
            "%d replies in %s are too old to record their model's settings, so they can be replayed but not "
            "reused.",
            n_unknown,
            path,
        )
    return Recording(
        path, settings, [entry for entry in entries if entry.settings == settings and not _is_spoiled(entry)]
    )


def to_replay(path: Path, given: Settings) -> Recording:
    """Return the replies of the recorded model that has the given settings. Any that is None is left open.

    Raises:
        ModelMisconfigured: The transcript has replies, but none from such a model.
    """
    entries = read_transcript(path)
    settings = _closest_settings(entries, given) or given
    versions = {entry.reply.model for entry in entries if entry.settings == settings}

    def is_wanted(entry: Entry) -> bool:
        if entry.settings is not None:
            return entry.settings == settings
        # An old line can show only who answered.
        return settings.model is None or entry.reply.model in versions or _is_from(entry, settings.model)

    chosen = list(filter(is_wanted, entries))
    if entries and not chosen:
        raise ModelMisconfigured(
            f"{path} has no replies from {_in_words(given)}; its last is from "
            f"{_in_words(entries[-1].settings or Settings(entries[-1].reply.model))}. "
            "Leave those options out to replay what it has"
        )
    if settings.model is None:
        settings = settings._replace(model=", ".join(dict.fromkeys(entry.reply.model for entry in chosen)))
    n_spoiled = sum(map(_is_spoiled, chosen))
    if n_spoiled:
        _log.warning(
            "%d replies in %s were cut off or failed, and count against the model as they did then.",
            n_spoiled,
            path,
        )
    return Recording(path, settings, chosen)


def _closest_settings(entries: Sequence[Entry], given: Settings) -> Settings | None:
    """Return the recorded settings that include the given ones and add the fewest; the latest, on a tie."""
    as_if_run = given._replace(model=given.model or DEFAULT_MODEL)

    def includes_given(settings: Settings) -> bool:
        return all(wanted is None or wanted == value for wanted, value in zip(given, settings, strict=True))

    def n_equal(settings: Settings) -> int:
        return sum(wanted == value for wanted, value in zip(as_if_run, settings, strict=True))

    recorded = [entry.settings for entry in reversed(entries) if entry.settings is not None]
    return max(filter(includes_given, recorded), key=n_equal, default=None)


def _is_from(entry: Entry, model: str) -> bool:
    """Whether a sweep labelled the line with this model, or the version that answered is one of its own."""
    version = re.escape(model) + r"(:latest|@.+|(-\d{2,})+)?"  # as in gpt-4o-2024-08-06
    return entry.label.get("model") == model or bool(re.fullmatch(version, entry.reply.model))


def _is_spoiled(entry: Entry) -> bool:
    """Whether an older release recorded a reply that is now taken for the service's fault, or a setting's."""
    reply = entry.reply
    return is_service_fault(reply.ending) or (reply.transcript_version == 1 and is_cut_off(reply))


def _in_words(settings: Settings) -> str:
    return ", ".join(
        f"{name}={value!r:.80}" for name, value in settings._asdict().items() if value is not None
    )


def _key(label: Label, number: int, request: Request) -> bytes:
    return hashlib.sha256(json.dumps([label, number, request], sort_keys=True).encode()).digest()


# Reading


def read_transcript(path: Path) -> list[Entry]:
    """Return a transcript's lines in order. A damaged line is left out, with a warning.

    Raises:
        ValueError: The file is missing, is no transcript, or is from a later release.
    """
    if not path.is_file():
        raise ModelMisconfigured(f"there is no transcript {path}")
    entries = []
    damaged = []
    newest = 1
    for line_number, line in enumerate(StringIO(_text_of(path), newline=None), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            newest = max(newest, record["transcript_version"])
            entries.append(_entry_from(record))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            damaged.append(line_number)
    check_version(f"the transcript {path}", newest, TRANSCRIPT_VERSION)
    if damaged and not entries and not _opens_as_transcript(path):
        raise ModelMisconfigured(f"{path} is no transcript: line {damaged[0]} is no request with its reply")
    if damaged:
        _log.warning("Line %d of %s is damaged, and is left out (%d in all).", damaged[0], path, len(damaged))
    return entries


def _text_of(path: Path) -> str:
    data = path.read_bytes()
    if _OPENING in data:
        # It is in UTF-8, and a few damaged bytes must not make every line read as another encoding.
        return data.decode("utf-8-sig", errors="replace")
    return read_text(path)


def _entry_from(record: dict[str, Any]) -> Entry:
    """Return a line of any version as an entry. Its request is worded as it would be now."""
    version = record["transcript_version"]
    label = dict(record["game"])
    request = Request(**record["request"])
    reply = Reply(**record["reply"], transcript_version=version)
    if not all(isinstance(getattr(reply, name), kind) for name, kind in _REPLY_TYPES.items()):
        raise TypeError("a field of the reply has the wrong type")

    if version < 2:  # its schemas required less
        request = request._replace(schema=request.schema | {"required": REQUIRED_FIELDS})
    if version < 3:  # its prompts ended with an example of an action
        turns = tuple(turn if i % 2 else _without_example(turn) for i, turn in enumerate(request.turns))
        request = request._replace(turns=turns)
    settings = _settings_in(label) if version < 4 else Settings(**record["settings"])
    return Entry(settings, label, _key(label, record["number"], request), reply)


def _without_example(turn: str) -> str:
    return re.sub(r'Reply in JSON only, in the form \{"action": ".*"\}\Z', REPLY_IN_JSON, turn)


def _settings_in(label: Label) -> Settings | None:
    """Return the settings in a label of version 3. A quiz put them there, as typed, and a game did not."""
    if "settings" not in label:
        return None
    model, temperature, reply_tokens, thinking, extra = (label["settings"][name] for name in Settings._fields)
    if isinstance(thinking, str):
        thinking = thinking.strip().lower()
    return Settings(str(model or DEFAULT_MODEL).strip(), temperature, reply_tokens, thinking, extra or None)
