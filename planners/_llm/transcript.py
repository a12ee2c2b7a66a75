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

from planners._llm.exchange import ModelMisconfigured, ModelUnavailable, Reply, Request
from wumpus._files import read_text

TRANSCRIPT_VERSION = 1

_OPENING = b'{"transcript_version"'

Label = dict[str, Any]  # which game a request belongs to

_log = logging.getLogger("planners")


class Recorder:
    """The file is made with the first reply."""

    def __init__(self, path: Path) -> None:
        if path.is_dir() or not path.parent.is_dir():
            raise ModelMisconfigured(
                f"cannot write the transcript {path}: it must be a file in a folder that exists"
            )
        if path.is_file():
            with path.open("rb") as file:
                opening = file.read(len(_OPENING) + len(BOM_UTF8)).removeprefix(BOM_UTF8)
            if not _OPENING.startswith(opening[: len(_OPENING)]):
                raise ModelMisconfigured(f"cannot add to {path}: it is no transcript in UTF-8")
        self._path, self._lock = path, threading.Lock()

    def add(self, label: Label, number: int, request: Request, reply: Reply) -> None:
        entry = {"transcript_version": TRANSCRIPT_VERSION, "game": label, "number": number}
        line = json.dumps(entry | {"request": request._asdict(), "reply": reply._asdict()}).encode() + b"\n"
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

    def find(self, label: Label, number: int, request: Request) -> Reply | None:
        return self._replies.get(_digest(label, number, request))


def _digest(*things: object) -> bytes:
    return hashlib.sha256(json.dumps(things, sort_keys=True).encode()).digest()


def _entries(path: Path) -> Iterator[tuple[Label, int, Request, Reply]]:
    if not path.is_file():
        raise ModelMisconfigured(f"there is no transcript {path}")
    version, n_read, damaged = TRANSCRIPT_VERSION, 0, []
    with StringIO(read_text(path)) as file:
        for number, line in enumerate(file, 1):
            try:
                entry = json.loads(line)
                if (version := entry["transcript_version"]) > TRANSCRIPT_VERSION:
                    break
                yield (
                    dict(entry["game"]),
                    entry["number"],
                    Request(**entry["request"]),
                    Reply(**entry["reply"]),
                )
                n_read += 1
            except (ValueError, LookupError, TypeError, RecursionError):
                damaged += [number] * bool(line.strip())
    if isinstance(version, int) and version > TRANSCRIPT_VERSION:
        raise ModelMisconfigured(f"the transcript {path} needs a newer wumpus-pomdp")
    if damaged and not n_read:
        raise ModelMisconfigured(f"{path} is no transcript: line {damaged[0]} is no request with its reply")
    if damaged:
        _log.warning("Line %d of %s is damaged, and is left out (%d in all).", damaged[0], path, len(damaged))
