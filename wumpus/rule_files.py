"""Rules in TOML files."""

from __future__ import annotations

from pathlib import Path

from wumpus.presets import DEFAULT_GAME, checked_game
from wumpus.settings import Settings, nested, settings_in, spelling
from wumpus.support.files import atomic_write, read_text

FORMAT_VERSION = 1
MAX_BYTES = 100_000

_STRAIGHT_QUOTES = str.maketrans("\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\xa0", '"" ')


def read_settings(path: Path) -> tuple[str, Settings]:
    """The file's base, and its other settings."""
    if path.exists() and not (path.is_file() and path.stat().st_size <= MAX_BYTES):
        raise ValueError(f"it is no file of at most {MAX_BYTES:,} bytes")
    try:
        settings = settings_in(read_text(path).translate(_STRAIGHT_QUOTES))
    except RecursionError:
        raise ValueError("its brackets are nested too deeply") from None
    if (version := settings.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ValueError(f"it has format version {version!r}, so it needs a newer wumpus-pomdp")
    return checked_game("base", settings.pop("base", DEFAULT_GAME)), settings


def write_settings(path: Path, base: str, settings: Settings) -> None:
    import tomli_w

    spelt = nested({name: spelling(name, value) for name, value in settings.items()})
    with atomic_write(path) as file:
        tomli_w.dump({"format_version": FORMAT_VERSION, "base": base} | spelt, file)
