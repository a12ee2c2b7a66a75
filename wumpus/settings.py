"""What a setting of the rules is, and how settings are spelt in TOML and laid over one another."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import MISSING, field, fields
from difflib import get_close_matches
from typing import Any, NamedTuple

from wumpus.board import parse_size
from wumpus.support.checks import parse_number

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Settings = dict[str, Any]  # by name; a reward's is "rewards.arrow"
Check = Callable[[str, Any], Any]  # takes a setting's name and a value; returns the plain value, or raises

# Each kind of thing comes by count or by probability, never both.
AMOUNTS = {"pits": "pit_probability", "wumpuses": "wumpus_probability", "golds": "gold_probability"}
_OTHER_WAY = AMOUNTS | {chance: count for count, chance in AMOUNTS.items()}

_WORDS_FOR_NONE = {"fp": "unknown", "size": "drawn"}  # TOML has no None; for other settings it is "none"


class Setting(NamedTuple):
    check: Check
    help: str
    kind: type = str  # these two are for a setting with a result column and a flag of its own
    flags: tuple[str, ...] = ()  # by default, its name with dashes


class UnknownSetting(ValueError, TypeError):
    """Bad input in a file, and a bad keyword in a call."""


def setting(*description: Any, default: Any = MISSING) -> Any:
    """A field of a dataclass."""
    return field(default=default, metadata={"setting": Setting(*description)})


def settings_of(described: Any) -> dict[str, Setting]:
    return {each.name: each.metadata["setting"] for each in fields(described) if each.metadata}


def optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


def word_or(check: Check | None, *words: str) -> Check:
    """One of these words, or else what passes the check."""

    def checked(name: str, value: Any) -> Any:
        if isinstance(value, str) and value.strip().lower() in words:
            return value.strip().lower()
        if check is None:
            raise ValueError(f"{name} must be {' or '.join(map(repr, words))}, not {value!r}")
        return check(f"{name}, unless {' or '.join(map(repr, words))},", value)

    return checked


def refuse_unknown(names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            near = get_close_matches(name, known, 1) or get_close_matches(f"rewards.{name}", known, 1, 0.9)
            advice = f"did you mean {near[0]}?" if near else f"they have {', '.join(known)}"
            raise UnknownSetting(f"the rules have no setting {name[:60]!r}; {advice}")


def flattened(settings: Mapping[str, Any]) -> Settings:
    """With rewards={"arrow": -5} as "rewards.arrow"."""
    rewards = settings.get("rewards", {})
    if not isinstance(rewards, Mapping):
        raise ValueError(f'rewards must be given by name, such as {{"arrow": -100}}, not {rewards!r}')
    others = {name: value for name, value in settings.items() if name != "rewards"}
    return others | {f"rewards.{name}": value for name, value in rewards.items()}


def nested(settings: Mapping[str, Any]) -> Settings:
    """The inverse of `flattened`."""
    result: Settings = {}
    for name, value in settings.items():
        table, _, key = name.rpartition(".")
        (result.setdefault(table, {}) if table else result)[key] = value
    return result


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
    """A count among the changes replaces the base's probability, and the other way round."""
    given = {name: value for name, value in changes.items() if value is not None or name not in _OTHER_WAY}
    return {name: value for name, value in base.items() if _OTHER_WAY.get(name) not in given} | given


def settings_in(toml: str) -> Settings:
    settings: Settings = {}
    for name, value in flattened({_key(key): value for key, value in tomllib.loads(toml).items()}).items():
        settings[_key(name)] = _meaning(_key(name), value)
    return settings


def parse_setting(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML, or else text that needs no quotes."""
    name, equals, written = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise ValueError(f"expected KEY=VALUE, such as arrows=2, not {text[:60]!r}")
    value: Any = written
    with suppress(tomllib.TOMLDecodeError):
        value = tomllib.loads(f"value = {written.lower()}")["value"]
    return _key(name), _meaning(_key(name), value)


def spelling(name: str, value: Any) -> Any:
    """As TOML and JSON can hold it."""
    if value is None:
        return _WORDS_FOR_NONE.get(name, "none")
    return dict(value) if name == "sizes" else value


def setting_text(name: str, value: Any) -> str:
    """As `parse_setting` reads it."""
    if isinstance(spelt := spelling(name, value), dict):
        return "{" + ",".join(f'"{key}"={each}' for key, each in spelt.items()) + "}"
    return (",".join(map(str, spelt)) or "[]") if isinstance(spelt, tuple | list) else str(spelt).lower()


def _key(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def _meaning(name: str, value: Any) -> Any:
    """What people write as text: "1/3", "20%", "5x3", and the words for None."""
    if not isinstance(value, str):
        return value
    if (text := value.strip().lower()) == spelling(name, None):
        return None
    with suppress(ValueError):  # the setting's own check will say what is wrong
        if name == "size":
            return parse_size(text)
        if name == "fp" or name in AMOUNTS.values():
            return parse_number(text)
    return text
