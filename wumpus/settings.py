"""Settings by name: laying some over others, and writing them as text and in rule files.

`Settings` is a flat dictionary, in which a reward's name is "rewards.arrow". Its values are not checked here:
`Rules` does that. As text, a value is TOML, with a few spellings that people use added: "1/3", "20%", "5x3",
and a word for None, which TOML lacks.
"""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from wumpus.board import parse_size
from wumpus.support.checks import check_version, parse_number, whole_number
from wumpus.support.files import atomic_write, check_size, read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Settings = dict[str, Any]

FORMAT_VERSION = 1  # of rule files
MAX_BYTES = 100_000

# Each kind of thing comes by count or by probability, never both.
AMOUNTS = {"pits": "pit_probability", "wumpuses": "wumpus_probability", "golds": "gold_probability"}
_ALTERNATIVES = AMOUNTS | {chance: count for count, chance in AMOUNTS.items()}

_WORDS_FOR_NONE = {"fp": "unknown", "size": "drawn"}  # for any other setting it is "none"

# Word processors put in curly quotes and no-break spaces.
_PLAIN_CHARACTERS = str.maketrans("\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\xa0", '"" ')


class UnknownSetting(ValueError, TypeError):
    """A name that is no setting: bad input in a file, and a bad keyword in a call."""


def refuse_unknown(names: Collection[str], known: Collection[str]) -> None:
    """Raise UnknownSetting for the first name that is not known, and suggest the one that was meant."""
    for name in names:
        if name not in known:
            near = get_close_matches(name, known, 1) or get_close_matches(f"rewards.{name}", known, 1, 0.9)
            advice = f"did you mean {near[0]}?" if near else f"they have {', '.join(known)}"
            raise UnknownSetting(f"the rules have no setting {name[:60]!r}; {advice}")


def flattened(settings: Mapping[str, Any]) -> Settings:
    """Return the settings with rewards={"arrow": -5} written as "rewards.arrow": -5."""
    rewards = settings.get("rewards", {})
    if not isinstance(rewards, Mapping):
        raise ValueError(f'rewards must be given by name, such as {{"arrow": -100}}, not {rewards!r}')
    others = {name: value for name, value in settings.items() if name != "rewards"}
    return others | {f"rewards.{name}": value for name, value in rewards.items()}


def nested(settings: Mapping[str, Any]) -> Settings:
    """Return the settings with "rewards.arrow": -5 written as rewards={"arrow": -5}."""
    result: Settings = {}
    for name, value in settings.items():
        table, _, key = name.rpartition(".")
        if table:
            result.setdefault(table, {})[key] = value
        else:
            result[key] = value
    return result


def without_unset_amounts(settings: Mapping[str, Any]) -> Settings:
    """Return the settings without each count or probability of things that is None."""
    return {name: value for name, value in settings.items() if value is not None or name not in _ALTERNATIVES}


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
    """Return `base` with `changes` laid over it. A count replaces a probability, and the other way round."""
    given = without_unset_amounts(changes)
    kept = {name: value for name, value in base.items() if _ALTERNATIVES.get(name) not in given}
    return kept | given


def settings_in(toml: str) -> Settings:
    """Return the settings of a TOML document."""
    document = {_plain_name(key): value for key, value in tomllib.loads(toml).items()}
    settings = {_plain_name(name): value for name, value in flattened(document).items()}
    return {name: _meaning(name, value) for name, value in settings.items()}


def parse_setting(text: str) -> tuple[str, Any]:
    """Return the name and value in KEY=VALUE, where the value is TOML, or else text that needs no quotes."""
    key, equals, written = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise ValueError(f"expected KEY=VALUE, such as arrows=2, not {text[:60]!r}")
    try:
        value = tomllib.loads(f"value = {written.lower()}")["value"]
    except tomllib.TOMLDecodeError:
        value = written
    name = _plain_name(key)
    return name, _meaning(name, value)


def _plain_name(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def _meaning(name: str, value: Any) -> Any:
    """Return what a value in TOML stands for: a number for "20%", a size for "5x3", None for its word."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if text == spelling(name, None):
        return None
    with suppress(ValueError):  # the setting's own check will say what is wrong
        if name == "size":
            return parse_size(text)
        if name in ("fp", "sensor_noise", "wumpus_moves", *AMOUNTS.values()):
            return parse_number(text)
    return text


def spelling(name: str, value: Any) -> Any:
    """Return a setting's value in a form that TOML and JSON can hold."""
    if value is None:
        return _WORDS_FOR_NONE.get(name, "none")
    if name in ("sizes", "sensor_noise") and isinstance(value, tuple):
        return dict(value)
    return value


def setting_text(name: str, value: Any) -> str:
    """Return a setting's value as one word, which `parse_setting` reads back."""
    spelt = spelling(name, value)
    if isinstance(spelt, dict):
        return "{" + ",".join(f'"{key}"={number}' for key, number in spelt.items()) + "}"
    if name == "walls" and spelt:
        return "/".join(f"{x1},{y1}-{x2},{y2}" for (x1, y1), (x2, y2) in spelt)
    if isinstance(spelt, tuple | list):
        return ",".join(map(str, spelt)) or "[]"
    return str(spelt).lower()


def read_rule_file(path: Path) -> Settings:
    """Return the settings in a rule file, with its `base` among them if it names one."""
    check_size(path, MAX_BYTES)
    if not path.is_file():
        raise ValueError("it is no ordinary file")
    try:
        settings = settings_in(read_text(path).translate(_PLAIN_CHARACTERS))
    except RecursionError:
        raise ValueError("its brackets are nested too deeply") from None
    version = whole_number("format_version", settings.pop("format_version", FORMAT_VERSION), 1, 10**9)
    check_version("it", version, FORMAT_VERSION)
    if not settings:
        raise ValueError('it is empty of settings; for the standard game, write base = "standard"')
    return settings


def write_rule_file(path: Path, base: str, settings: Settings) -> None:
    """Write a rule file that names a built-in game as its base, and lists these settings."""
    import tomli_w

    spelt = nested({name: spelling(name, value) for name, value in settings.items()})
    with atomic_write(path) as file:
        tomli_w.dump({"format_version": FORMAT_VERSION, "base": base} | spelt, file)
