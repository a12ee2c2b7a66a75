"""The rules in plain language, for lba and for the quiz.

One template tells the usual game, and a small function words each of its gaps. Settings that it does not
cover add a sentence at the end. A transcript replays only while these words stay exactly as they are.

A setting that has no words here is refused, since a model would otherwise be told the rules of another game.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from wumpus import Rules, World
from wumpus.board import Board
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dead_reckoning import is_square_certain
from wumpus.rules import FALLBACKS
from wumpus.terms import square_text

COVERAGE = Coverage(
    "the wording of the rules for a language model",
    BASIC_SETTINGS | {"walls", "sensor_noise", "wumpus_moves"},
    "Give it words in planners/agents/language/rules_in_words.py.",
)

MAX_KNOWN_WORLDS = 200  # each is a line of every prompt

_RULES = """\
You are playing the wumpus world. Make your score as high as you can.
The cave is {cave}. Squares are (x,y): (1,1) is the south-west corner, x grows east and y north. \
You start {start}, with {arrows}.
{pits}. {others}. {sharing} a square{apart}. No pit or wumpus \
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

# The rewards that get a sentence only if they differ from the reward that they fall back on.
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
_ONLY_WITH_CLIMBING = ("release", "climb", "leave")


def objective_in_words(rules: Rules) -> str:
    """Return the objective with which the model starts a game."""
    if not rules.may_climb:
        return "Find the gold without dying, and grab it."
    where = "the start" if rules.exit == "start" else "the exit"
    return f"Find the gold without dying, and grab it, then climb out at {where}."


def reckoning_in_words(rules: Rules) -> str:
    """Return how the places in the history get their names, and how far those can be trusted."""
    sentences = ["Places are named by dead reckoning from your actions."]
    if rules.random_start:
        sentences.append(
            'They count from your starting square, called (0,0), and "east" is the way that you first faced.'
        )
    if rules.fp != 1:
        sentences.append("It assumes that you never slip, so each place is only a guess.")
    elif not is_square_certain(rules):
        sentences.append("It believes every bump, so each place is only a guess.")
    return " ".join(sentences)


def rules_in_words(rules: Rules) -> str:
    """Return all that an agent is told of these rules, as lines of text with no blank one."""
    COVERAGE.check(rules)
    text = _RULES.format(
        rules=rules,
        rewards=rules.rewards,
        cave=_cave(rules),
        start=_start(rules),
        arrows=_arrows(rules),
        pits=_pits(rules),
        others=_wumpuses_and_golds(rules),
        sharing="At the start they may share" if rules.wumpus_moves else "They never move, and may share",
        apart="".join(f", but not a {pair.replace('-', ' with a ')}" for pair in rules.apart),
        gold_on_start="may be" if rules.gold_may_be_on_start else "is not there either",
        smelly="the wumpus, alive or dead," if rules.stench_outlives_wumpus else "the live wumpus",
        near="on or next to your square" if rules.stench_on_wumpus_square else "next to you",
        slipping=_slipping(rules),
        flight=_flight(rules),
        gold=_gold_and_leaving(rules),
    )
    return "\n".join([text, *_further_rules(rules)])


def worlds_in_words(worlds: Collection[World], rules: Rules) -> str:
    """Return a list of known worlds, as lines of text to follow the rules."""
    if not 1 <= len(worlds) <= MAX_KNOWN_WORLDS:
        raise ValueError(f"a prompt can list 1 to {MAX_KNOWN_WORLDS} known worlds, not {len(worlds):,}")
    heading = (
        "Whatever is said above of how the things are placed, this cave is one of those below at the start. "
        "Each line is equally likely."
    )
    return "\n".join([heading, *(f"- {_world(world, rules)}" for world in worlds)])


def _world(world: World, rules: Rules) -> str:
    """Return where a world's things are, with its size and its start if the rules leave those open."""
    parts = []
    if rules.size is None:
        parts.append(f"size: {Board.of(world.size)}")
    if rules.random_start:
        parts.append(f"you: {square_text(world.start)} facing {world.heading.name.lower()}")
    for thing, squares in ("pit", world.pits), ("wumpus", world.wumpuses), ("gold", world.golds):
        parts.append(f"{thing}: {' '.join(map(square_text, squares)) or 'none'}")
    return "; ".join(parts)


def _cave(rules: Rules) -> str:
    if rules.size is None:
        return f"of an unknown size, which is one of {', '.join(map(str, rules.boards))} (width x height)"
    return f"{rules.width} squares wide and {rules.height} high"


def _start(rules: Rules) -> str:
    if rules.random_start:
        return "on an unknown square, facing an unknown way"
    return f"on {square_text(rules.start_square)} facing {rules.heading}"


def _arrows(rules: Rules) -> str:
    if rules.arrows == 0:
        return "no arrow"
    if rules.arrows == 1:
        return "one arrow"
    return f"{rules.arrows} arrows"


def _pits(rules: Rules) -> str:
    if rules.pit_region == "anywhere":
        where = ""
    elif rules.pit_region == "square":
        where = " whose x and y are both at most the cave's shorter side"
    else:
        x1, y1, x2, y2 = rules.pit_region
        where = f" between {square_text((x1, y1))} and {square_text((x2, y2))}"
    return _amount(rules, "pit", where)


def _wumpuses_and_golds(rules: Rules) -> str:
    if rules.wumpuses == rules.golds == 1:
        return "There is one wumpus and one heap of gold"
    return f"{_amount(rules, 'wumpus')}. {_amount(rules, 'gold')}"


def _amount(rules: Rules, thing: str, where: str = "") -> str:
    count, probability = rules.amount(thing)
    if probability is None:
        return f"Exactly {count} squares{where} hold a {thing}"
    return f"Each square{where} holds a {thing} with probability {probability:g}"


def _slipping(rules: Rules) -> str:
    if rules.fp == 1:
        return ""
    probability = "an unknown probability" if rules.fp is None else f"probability {rules.fp:.4g}"
    return (
        f" with {probability}; otherwise you slip one square to your left or right, equally likely, still "
        "facing the same way. You are not told when you slip"
    )


def _flight(rules: Rules) -> str:
    if rules.arrow_range == "wall":
        return "to the wall"
    if rules.arrow_range == 1:
        return "for 1 square"
    return f"for {rules.arrow_range} squares"


def _gold_and_leaving(rules: Rules) -> str:
    """Return what follows GRAB's own sentence: what the gold scores, and the actions for leaving."""
    points = f"{rules.rewards.gold:+}"
    if rules.wins_by_climbing:
        return f"{_leaving(rules)} With the gold that scores {points}."
    text = f"That scores {points}."
    if rules.ends_on_collecting == "gold" and rules.golds == 1:
        text = f"That scores {points} and ends the game."
    if rules.may_climb:
        text += f"\n- {_leaving(rules)}"
    return text


def _leaving(rules: Rules) -> str:
    release = "drop it" if rules.may_release else "does nothing"
    where = "your starting square" if rules.exit == "start" else square_text(rules.exit)
    condition = "" if rules.may_leave_without_gold else ", but only if you hold gold"
    return f"RELEASE: {release}.\n- CLIMB: on {where}, leave and end the game{condition}."


def _further_rules(rules: Rules) -> Iterator[str]:
    """Yield a sentence for each setting that the template does not cover, unless it is as usual."""
    rewards = rules.rewards._asdict()
    for name, what in _REWARDED.items():
        can_happen = rules.may_climb or name not in _ONLY_WITH_CLIMBING
        if can_happen and rewards[name] != rewards[FALLBACKS[name]]:
            yield f"{what} scores {rewards[name]}."
    if rules.wumpuses != 1:
        yield "An arrow stops in the first live wumpus that it meets."
    if rules.golds != 1 and rules.wins_by_climbing:
        yield f"Each further gold that you leave with adds {rewards['gold'] - rewards['leave']}."
    if rules.ends_on_collecting == "everything":
        yield "The game is won once you have taken every gold and killed every wumpus."
    elif rules.ends_on_collecting == "gold" and rules.golds != 1:
        yield "The game is won once you have taken every gold."
    if rules.least_score is not None:
        yield f"It also ends once your score is below {rules.least_score}."
    if rules.walls:
        yield _walls(rules)
    if rules.wumpus_moves:
        yield _wumpus_moves(rules)
    if rules.sensor_noise:
        yield _noise(rules)


def _walls(rules: Rules) -> str:
    pairs = "; ".join(f"{square_text(first)} and {square_text(second)}" for first, second in rules.walls)
    return (
        f"Inside the cave there is a wall between each of these pairs of squares: {pairs}. "
        "Like the outer wall, it stops a move with a bump, and it stops arrows, breezes and stenches."
    )


def _wumpus_moves(rules: Rules) -> str:
    return (
        "After each action that does not end the game, each live wumpus in turn, with probability "
        f"{rules.wumpus_moves:.4g}, tries to move one square north, east, south or west, all equally likely. "
        "A wall or another live wumpus stops it. It may enter any other square, and pits do not harm it. "
        f"If it arrives on your square you die, and that action scores {rules.rewards.death} in all. "
        "You sense after it has moved. Nothing else moves."
    )


def _noise(rules: Rules) -> str:
    noisy = [
        f"{sense} with probability {chance:.4g}" for sense, chance in rules.noise_by_sense.items() if chance
    ]
    return (
        "Your senses are unreliable. Each time, the first included, these are reported reversed, so that you "
        f"miss what is there or sense what is not, all independently: {', '.join(noisy)}."
    )
