"""Which rules a specialised part allows.

A rule is right once it is in `rules` and `dynamics`: the simulator, `Model`, the general filter and the
planners that simulate games need nothing more. Every other part is a faster way to an answer for some games,
and has a `Coverage` that lists the settings that it handles. All other settings must have their standard
values. So a new setting is never ignored in silence: until a part lists it, that part is passed over for the
general one, or refuses it by name.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from wumpus.rules import Rules, settings_except
from wumpus.settings import Settings, setting_text, without_unset_amounts

# The settings of games like the textbook's: on an open board, with true senses, nothing moves but the agent.
# Do not add a new setting here, but to each part that you have taught it.
BASIC_SETTINGS = frozenset(
    {
        *("fp", "max_steps", "size", "sizes", "hide_size", "start", "heading", "random_start"),
        *("pits", "pit_probability", "pit_region", "wumpuses", "wumpus_probability"),
        *("golds", "gold_probability", "gold_may_be_on_start", "apart"),
        *("arrows", "arrow_range", "stench_outlives_wumpus", "stench_on_wumpus_square"),
        *("gold_paid_on", "ends_on_collecting", "may_climb", "may_leave_without_gold", "may_release"),
        *("exit", "least_score", "rewards"),
    }
)

_STANDARD = Rules()


@dataclass(frozen=True)
class Coverage:
    """The rules that one specialised part allows.

    Attributes:
        part: What a message calls it, such as "mra" or "the quiz".
        settings: The settings that may differ from the standard game's.
        advice: What to use in its place, for the end of a message.
        limits: For a setting of which it allows only some values, a test of whether the rules have one.
    """

    part: str
    settings: Collection[str]
    advice: str = ""
    limits: Mapping[str, Callable[[Rules], bool]] = field(default_factory=dict)

    def uncovered(self, rules: Rules) -> list[str]:
        """Return the names of the settings that the part does not allow in these rules."""
        return [name for name in _not_standard(rules) if not self._allows(name, rules)]

    def covers(self, rules: Rules) -> bool:
        """Return whether the part allows these rules."""
        return not self.uncovered(rules)

    def check(self, rules: Rules) -> None:
        """Raise a ValueError that names each setting that the part does not allow, if there is any."""
        names = self.uncovered(rules)
        if not names:
            return
        found = without_unset_amounts({name: getattr(rules, name) for name in names})
        standard = {name: getattr(_STANDARD, name) for name in names}
        needed = _listed({name: value for name, value in standard.items() if value is not None})
        message = f"{self.part} does not cover the rule {_listed(found)}; "
        message += f"it needs {needed or 'that to be unset'}"
        raise ValueError(f"{message}. {self.advice}" if self.advice else message)

    def _allows(self, name: str, rules: Rules) -> bool:
        if name in self.limits:
            return self.limits[name](rules)
        return name in self.settings


@lru_cache(maxsize=1024)
def _not_standard(rules: Rules) -> tuple[str, ...]:
    """Return the names of the settings in which these rules play otherwise than the standard game."""
    standard = settings_except(_STANDARD, ())
    return tuple(name for name, value in settings_except(rules, ()).items() if value != standard.get(name))


def _listed(settings: Settings) -> str:
    return ", ".join(f"{name}={setting_text(name, value)}" for name, value in settings.items())
