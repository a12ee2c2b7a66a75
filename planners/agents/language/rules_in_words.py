"""The rules in plain language. A transcript replays only while they stay as they are, to the letter."""

from __future__ import annotations

from collections.abc import Iterator

from wumpus import Rules
from wumpus.mechanics import FALLBACKS

_RULES = """\
You are playing the wumpus world. Make your score as high as you can.
The cave is {cave}. Squares are (x,y): (1,1) is the south-west corner, x grows east and y north. \
You start {start}, with {arrows}.
{pits}. {others}. They never move, and may share a square{apart}. No pit or wumpus \
is on your starting square; the gold {gold_on_start}.
You sense a stench if {smelly} is {near}, a breeze if a pit is \
next to you (diagonals do not count), a glitter if the \
gold lies on your square, a bump if you walked into a wall, and a scream if you killed the wumpus.
The actions, each of which scores {rewards.step} unless it says otherwise:
- GO_FORWARD: move one square ahead{slipping}. Entering a pit or the live wumpus's square kills you, and \
scores {rewards.death}.
- TURN_LEFT, TURN_RIGHT: a quarter turn.
- SHOOT: the arrow flies straight ahead {flight}, and kills the wumpus if it is in line. \
Scores {rewards.arrow}.
- NO_OP: do nothing. Scores {rewards.no_op}.
- GRAB: take the gold if it is here. {gold}
The game ends after {rules.max_steps} actions at the latest."""

_SLIPPING = (
    " with {odds}; otherwise you slip one square to your left or right, equally likely, still facing the "
    "same way. You are not told when you slip"
)

_REWARDED = {
    "move": "A move",
    "bump": "A move into a wall",
    "turn": "A turn",
    "grab": "A GRAB that is not paid",
    "release": "RELEASE",
    "climb": "A CLIMB that fails",
    "leave": "A CLIMB that ends the game, with no gold to be paid,",
    "kill": "A shot that kills",
    "empty_shot": "SHOOT with no arrow",
}


def objective_in_words(rules: Rules) -> str:
    where = "the start" if rules.exit == "start" else "the exit"
    return f"Find the gold without dying, and grab it{f', then climb out at {where}' * rules.may_climb}."


def rules_in_words(rules: Rules) -> str:
    odds = "an unknown probability" if rules.fp is None else f"probability {rules.fp:.4g}"
    unknown_start = "on an unknown square, facing an unknown way"
    text = _RULES.format(
        rules=rules,
        rewards=rules.rewards,
        cave=_cave(rules),
        start=unknown_start if rules.random_start else f"on {_square(rules.start)} facing {rules.heading}",
        arrows={0: "no arrow", 1: "one arrow"}.get(rules.arrows, f"{rules.arrows} arrows"),
        pits=_pits(rules),
        others=_wumpuses_and_golds(rules),
        apart="".join(f", but not a {pair.replace('-', ' with a ')}" for pair in rules.apart),
        gold_on_start="may be" if rules.gold_may_be_on_start else "is not there either",
        smelly="the wumpus, alive or dead," if rules.stench_outlives_wumpus else "the live wumpus",
        near="on or next to your square" if rules.stench_on_wumpus_square else "next to you",
        slipping="" if rules.fp == 1 else _SLIPPING.format(odds=odds),
        flight="to the wall"
        if rules.arrow_range == "wall"
        else f"for {_counted(rules.arrow_range, 'square')}",
        gold=_gold(rules),
    )
    return "\n".join([text, *_further_rules(rules)])


def _cave(rules: Rules) -> str:
    if rules.size is None:
        return f"of an unknown size, which is one of {', '.join(map(str, rules.boards))} (width x height)"
    return f"{rules.width} squares wide and {rules.height} high"


def _pits(rules: Rules) -> str:
    region = {"anywhere": "", "square": " whose x and y are both at most the cave's shorter side"}
    corners = rules.pit_region
    where = (
        region[corners]
        if corners in region
        else f" between {_square(corners[:2])} and {_square(corners[2:])}"
    )
    if rules.pit_probability is None:
        return f"Exactly {rules.pits} squares{where} hold a pit"
    return f"Each square{where} holds a pit with probability {rules.pit_probability:g}"


def _wumpuses_and_golds(rules: Rules) -> str:
    if rules.wumpuses == rules.golds == 1:
        return "There is one wumpus and one heap of gold"
    amounts = (
        ("wumpus", rules.wumpuses, rules.wumpus_probability),
        ("gold", rules.golds, rules.gold_probability),
    )
    return ". ".join(
        f"Exactly {count} squares hold a {thing}"
        if chance is None
        else f"Each square holds a {thing} with probability {chance:g}"
        for thing, count, chance in amounts
    )


def _gold(rules: Rules) -> str:
    """What follows GRAB's own sentence, with the actions for leaving."""
    points, text = f"{rules.rewards.gold:+}", ""
    if not rules.mechanics.wins_by_climbing:
        ends = rules.ends_on_collecting == "gold" and rules.golds == 1
        text = f"That scores {points}{' and ends the game' * ends}." + "\n- " * rules.may_climb
    if rules.may_climb:
        where = "your starting square" if rules.exit == "start" else _square(rules.exit)
        text += f"RELEASE: {'drop it' if rules.may_release else 'does nothing'}.\n- CLIMB: on {where}, "
        text += (
            f"leave and end the game{'' if rules.may_leave_without_gold else ', but only if you hold gold'}."
        )
    return text + f" With the gold that scores {points}." * rules.mechanics.wins_by_climbing


def _further_rules(rules: Rules) -> Iterator[str]:
    rewards = rules.rewards._asdict()
    for name, what in _REWARDED.items():
        if rewards[name] != rewards[FALLBACKS[name]] and (
            rules.may_climb or name not in ("release", "climb", "leave")
        ):
            yield f"{what} scores {rewards[name]}."
    if rules.wumpuses != 1:
        yield "An arrow stops in the first live wumpus that it meets."
    if rules.golds != 1 and rules.mechanics.wins_by_climbing:
        yield f"Each further gold that you leave with adds {rewards['gold'] - rewards['leave']}."
    if rules.ends_on_collecting == "everything":
        yield "The game is won once you have taken every gold and killed every wumpus."
    elif rules.ends_on_collecting == "gold" and rules.golds != 1:
        yield "The game is won once you have taken every gold."
    if rules.least_score is not None:
        yield f"It also ends once your score is below {rules.least_score}."


def _square(square: tuple[int, ...]) -> str:
    return "({},{})".format(*square)


def _counted(n: int, thing: str) -> str:
    return f"{n} {thing}{'s' * (n != 1)}"
