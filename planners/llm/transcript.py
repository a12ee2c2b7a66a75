"""Every request and its reply, as JSON Lines. Lines are only appended, so a kill can only tear the last."""

from __future__ import annotations

import hashlib
import json
import logging
import threading
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

from planners.llm.exchange import ModelMisconfigured, ModelUnavailable, Reply, Request
from planners.llm.faults import FAILED_ENDINGS
from planners.llm.prompts import REQUIRED, without_example
from planners.llm.replies import is_cut_off
from wumpus.support.files import read_text

TRANSCRIPT_VERSION = 3

_OPENING = b'{"transcript_version"'
_REPLY_TYPES = {"text": str, "model": str, "input_tokens": int, "output_tokens": int, "ending": str}

Label = dict[str, Any]  # which game a request belongs to

_log = logging.getLogger("planners")


class Recorder:
    """The file is made with the first reply."""

    def __init__(self, path: Path) -> None:
        if path.is_dir() or not path.parent.is_dir():
            raise ModelMisconfigured(
                f"cannot write the transcript {path}: it must be a file in a folder that exists"
            )
        if path.is_file() and not _opens_as_transcript(path):
            raise ModelMisconfigured(f"cannot add to {path}: it is no transcript in UTF-8")
        self._path, self._lock = path, threading.Lock()

    def add(self, label: Label, number: int, request: Request, reply: Reply) -> None:
        entry = {"transcript_version": TRANSCRIPT_VERSION, "game": label, "number": number}
        stored = {name: getattr(reply, name) for name in _REPLY_TYPES}
        line = json.dumps(entry | {"request": request._asdict(), "reply": stored}).encode() + b"\n"
        try:
            with self._lock, self._path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                is_torn = file.read(1) not in (b"", b"\n")
                file.write(b"\n" * is_torn + line)
        except OSError as error:
            raise ModelUnavailable(f"cannot write the transcript {self._path}: {error.strerror}") from None


class Recording:
    """The replies in a transcript. Of two to the same request in the same game, the later one counts."""

    def __init__(self, path: Path) -> None:
        self._replies: dict[bytes, Reply] = {}
        self.last_label: Label = {}
        for label, number, request, reply in _entries(path):
            self._replies[_digest(label, number, request)], self.last_label = reply, label
        if n_spoiled := sum(map(_is_spoiled, self._replies.values())):
            _log.warning(
                "%d replies in %s were cut off or failed, and count against the model as they did then.",
                n_spoiled,
                path,
            )

    def find(self, label: Label, number: int, request: Request) -> Reply | None:
        return self._replies.get(_digest(label, number, request))


def _is_spoiled(reply: Reply) -> bool:
    return reply.from_v1 and (is_cut_off(reply) or reply.ending.lower() in FAILED_ENDINGS)


def _opens_as_transcript(path: Path) -> bool:
    """Also if it is empty, or torn within its first word."""
    with path.open("rb") as file:
        start = file.read(len(_OPENING) + len(BOM_UTF8)).removeprefix(BOM_UTF8)[: len(_OPENING)]
    return _OPENING.startswith(start.partition(b"\n")[0] or start)


def _digest(*things: object) -> bytes:
    return hashlib.sha256(json.dumps(things, sort_keys=True).encode()).digest()


def _text_of(path: Path) -> str:
    data = path.read_bytes()
    if _OPENING in data:
        # The encoding is known. Detecting it would let a few damaged bytes cost every line.
        return data.decode("utf-8-sig", errors="replace")
    try:
        return read_text(path)
    except ValueError as error:
        raise ModelMisconfigured(f"{path} is no transcript: {error}") from None


def _parsed(entry: dict[str, Any]) -> tuple[Label, int, Request, Reply]:
    request, reply = Request(**entry["request"]), Reply(**entry["reply"])
    if not all(isinstance(getattr(reply, name), kind) for name, kind in _REPLY_TYPES.items()):
        raise TypeError("a field of the reply has the wrong type")
    if entry["transcript_version"] == 1:  # its schemas required less
        request = request._replace(schema=request.schema | {"required": REQUIRED})
        reply = reply._replace(from_v1=True)
    if entry["transcript_version"] < 3:
        turns = tuple(turn if i % 2 else without_example(turn) for i, turn in enumerate(request.turns))
        request = request._replace(turns=turns)
    return dict(entry["game"]), entry["number"], request, reply


def _entries(path: Path) -> Iterator[tuple[Label, int, Request, Reply]]:
    if not path.is_file():
        raise ModelMisconfigured(f"there is no transcript {path}")
    version, n_read, damaged = TRANSCRIPT_VERSION, 0, []
    with StringIO(_text_of(path), newline=None) as file:
        for number, line in enumerate(file, 1):
            try:
                entry = json.loads(line)
                if (version := entry["transcript_version"]) > TRANSCRIPT_VERSION:
                    break
                yield _parsed(entry)
                n_read += 1
            except (ValueError, LookupError, TypeError, RecursionError):
                damaged += [number] * bool(line.strip())
    if isinstance(version, int) and version > TRANSCRIPT_VERSION:
        raise ModelMisconfigured(f"the transcript {path} needs a newer wumpus-pomdp")
    if damaged and not n_read and not _opens_as_transcript(path):
        raise ModelMisconfigured(f"{path} is no transcript: line {damaged[0]} is no request with its reply")
    if damaged:
        _log.warning("Line %d of %s is damaged, and is left out (%d in all).", damaged[0], path, len(damaged))
