"""Rules, percepts and beliefs in plain language. A transcript replays only while these stay as they are."""

from __future__ import annotations

from itertools import product

from belief import WumpusBelief
from wumpus import Action, Percept, Rules
from wumpus.rules import SETTINGS

_FEELINGS = ("a stench", "a breeze", "a glitter", "a bump", "a scream")

_RULES = """\
You are playing the wumpus world. Make your score as high as you can.
The cave is {rules.width} squares wide and {rules.height} high. Squares are (x,y): (1,1) is the south-west \
corner, x grows east and y north. You start {start}, with one arrow.
{pits}. There is one wumpus and one heap of gold. They never move, and may share a square. No pit or wumpus \
is on your starting square; the gold {gold_may_be_on_start}.
You sense a stench if {stench_outlives_wumpus} is {stench_on_wumpus_square}, a breeze if a pit is \
next to you (diagonals do not count), a glitter if the \
gold lies on your square, a bump if you walked into a wall, and a scream if you killed the wumpus.
The actions, each of which scores {rewards.step} unless it says otherwise:
- GO_FORWARD: move one square ahead{slipping}. Entering a pit or the live wumpus's square kills you, and \
scores {rewards.death}.
- TURN_LEFT, TURN_RIGHT: a quarter turn.
- SHOOT: the arrow flies straight ahead to the wall, and kills the wumpus if it is in line. \
Scores {rewards.arrow}.
- NO_OP: do nothing. Scores {rewards.no_op}.
- GRAB: take the gold if it is here. {wins_by_climbing}
The game ends after {rules.max_steps} actions at the latest."""

_SLIPPING = (
    " with {odds}; otherwise you slip one square to your left or right, equally likely, still facing the "
    "same way. You are not told when you slip"
)

# The words for each switch of the rules, when it is off and when it is on.
_SWITCHES = {
    "gold_may_be_on_start": ("is not there either", "may be"),
    "stench_outlives_wumpus": ("the live wumpus", "the wumpus, alive or dead,"),
    "stench_on_wumpus_square": ("next to you", "on or next to your square"),
    "wins_by_climbing": (
        "That scores +{rewards.gold} and ends the game.",
        "RELEASE: drop it.\n- CLIMB: on your starting square, leave and end the game. "
        "With the gold that scores +{rewards.gold}.",
    ),
}
_IN_WORDS = ("fp", "size", "pits", "pit_probability", "max_steps", "random_start", "game")


def objective_in_words(rules: Rules) -> str:
    return "Find the gold without dying, and grab it" + (
        ", then climb out at the start." if rules.mechanics.wins_by_climbing else "."
    )


def rules_in_words(rules: Rules) -> str:
    pits = f"Exactly {rules.pits} squares hold a pit"
    if rules.pit_probability is not None:
        pits = f"Each square holds a pit with probability {rules.pit_probability:g}"
    odds = "an unknown probability" if rules.fp is None else f"probability {rules.fp:.4g}"
    blanks = {
        "rules": rules,
        "rewards": rules.mechanics.rewards,
        "start": "on an unknown square, facing an unknown way"
        if rules.random_start
        else "on (1,1) facing east",
        "pits": pits,
        "slipping": "" if rules.fp == 1 else _SLIPPING.format(odds=odds),
    }
    switches = {name: words[getattr(rules.mechanics, name)] for name, words in _SWITCHES.items()}
    # A setting that has no words of its own here is described by its help text.
    others = [
        f"Also, {SETTINGS[name].help}: {value}."
        for name, value in rules.to_dict().items()
        if name not in _IN_WORDS and value != getattr(Rules(), name)
    ]
    return "\n".join([_RULES.format(**blanks, **switches).format(**blanks), *others])


def percept_in_words(percept: Percept) -> str:
    felt = [feeling for feeling, sensed in zip(_FEELINGS, percept, strict=True) if sensed]
    return f"You sense {' and '.join(felt) or 'nothing'}."


def belief_in_words(belief: WumpusBelief) -> str:
    kind = "Approximate" if belief.dropped_mass else "Exact"
    lines = [f"{kind} probabilities, given all that you have sensed:"]
    grids = {name: belief.grid(name) for name in ("pit", "wumpus", "gold", "agent")}
    squares: dict[str, list[str]] = {}
    for x, y in product(range(belief.rules.width), range(belief.rules.height)):
        odds = ", ".join(
            f"{name.replace('agent', 'you')} {grid[y, x]:.3g}" for name, grid in grids.items() if grid[y, x]
        )
        squares.setdefault(odds or "nothing", []).append(f"({x + 1},{y + 1})")
    lines += [f"{' '.join(names)}: {odds}" for odds, names in squares.items()]
    return "\n".join(
        [*lines, f"GO_FORWARD kills you with probability {belief.p_death(Action.GO_FORWARD):.3g}."]
    )
