"""From a file to the reader of its format, and from that reader's notices to warnings."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from wumpus.support.files import read_text
from wumpus.world_files.grid import is_size_line, parse_grid
from wumpus.world_files.json_data import parse_json
from wumpus.world_files.layout import Layout, Line, Notice, Reading
from wumpus.world_files.lines import check_for_walls, format_of, is_title, split_lines, without_titles
from wumpus.world_files.number_lines import parse_numbers
from wumpus.world_files.orientation import Orientation, parse_orientation
from wumpus.world_files.placements import parse_placements

MAX_BYTES = 2_000_000  # ten times the largest board, full of pits
MAX_LINES = 50_000  # three for each square of the largest board

# Brackets alone are not enough: "[My cave]" is a title, and "[4, 4]" is a number line.
_JSON_START = re.compile(r"""^[ \t]*(\{\s*["'}]|\[\s*(["'{]|\[\s*[^\s0-9]))""", re.MULTILINE)


def read_layout(path: Path, orientation: str | None = None) -> Layout:
    layout, notices = _read(path, parse_orientation(orientation))
    _warn([(str(path), notice) for notice in notices])
    return layout


def read_layouts(paths: Iterable[Path], orientation: str | None = None) -> list[Layout]:
    """A layout for each file, with one warning of each kind however many files earn it."""
    parsed = parse_orientation(orientation)
    readings = [(str(path), _read(path, parsed)) for path in paths]
    _warn([(source, notice) for source, reading in readings for notice in reading.notices])
    return [reading.layout for _, reading in readings]


def parse_layout(text: str, source: str, orientation: str | None = None) -> Layout:
    layout, notices = _parse(text, source, parse_orientation(orientation))
    _warn([(source, notice) for notice in notices])
    return layout


def _read(path: Path, orientation: Orientation | None) -> Reading:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("it is a folder" if path.is_dir() else "it is no ordinary file")
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"a world file has at most {MAX_BYTES:,} bytes")
        return _parse(read_text(path), str(path), orientation)
    except ValueError as error:
        raise ValueError(f"cannot read the world in {path}: {error}") from None


def _parse(text: str, source: str, orientation: Orientation | None) -> Reading:
    if "\0" in text:
        raise ValueError("it is not a text file")
    if start := _JSON_START.search(text):
        above = text[: start.start()]
        titles = split_lines(above)
        if all(is_title(line) or is_size_line(line) for line in titles):
            return parse_json(titles, "\n" * above.count("\n") + text[start.start() :], orientation)
    notices = check_for_walls(text) if "#" in text else []
    reading = _parse_lines(split_lines(text), orientation, is_csv=source.lower().endswith(".csv"))
    return Reading(reading.layout, notices + reading.notices)


def _parse_lines(lines: list[Line], orientation: Orientation | None, is_csv: bool) -> Reading:
    written = [line for line in lines if not (line.is_blank or line.is_ruled)]
    if not written:
        raise ValueError("it is empty")
    if len(written) > MAX_LINES:
        raise written[MAX_LINES].fault(f"a world file has at most {MAX_LINES:,} lines")
    format = format_of(written)
    if format is None:
        raise written[-1].fault("the file ends here, with no keyword lines, number lines or grid")
    body = without_titles(lines, format)
    if format == "grid":
        return parse_grid(body, orientation, is_csv)
    parse = parse_numbers if format == "numbers" else parse_placements
    return parse([line for line in body if not (line.is_blank or line.is_ruled)], orientation)


def _warn(notices: list[tuple[str, Notice]]) -> None:
    """One warning for each kind of notice, from pairs of a file's name and a notice."""
    n_files = Counter(kind for _, kind in dict.fromkeys((source, notice.kind) for source, notice in notices))
    for source, (kind, text) in notices:
        if count := n_files.pop(kind, 0):
            summary = f"{count:,} files have {kind}; for example, " if count > 1 else ""
            warnings.warn(f"{summary}{source}: {text}", stacklevel=4)
