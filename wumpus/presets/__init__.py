"""The built-in games, each a TOML file beside this one. No module asks which game is being played.

Stored results name their game and list only what differs from it, so a value in these files never changes.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path

from wumpus.settings import Settings, merged, settings_in

DEFAULT_GAME = "standard"
GAMES = (DEFAULT_GAME, "classic", "uci", "holder", "aima", "hcmus", "toronto")


def checked_game(name: str, game: object) -> str:
    """Return the name of a built-in game, or raise a ValueError about the setting `name`."""
    if game not in GAMES:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, GAMES))}, not {game!r}")
    return str(game)


@cache
def preset(game: str) -> Settings:
    """Return a built-in game's settings, laid over its base's. The dictionary is shared: do not change it."""
    settings = settings_in(Path(__file__).with_name(f"{game}.toml").read_text(encoding="utf-8"))
    base = settings.pop("base", None)
    return merged(preset(base), settings) if base else settings
