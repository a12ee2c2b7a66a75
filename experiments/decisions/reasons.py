"""Sentences on what an action risked, and on what else was open. They use only what the agent could know.

Each must be true under any rules. So a sentence that holds only without slip, with true senses or with a
wumpus that keeps still is left out elsewhere, and a belief that is approximate proves nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from belief import WumpusBelief
from belief.views import caveats, map_marks
from wumpus import Action, Slip
from wumpus.board import Board
from wumpus.dynamics import way_of
from wumpus.terms import Square, square_text

_MAX_LISTED_SQUARES = 6


def chance_text(chance: float) -> str:
    """Return a probability as a percentage, with the digits that it takes to tell it from 0 and from 100."""
    percent = 100 * chance
    if chance in (0, 1) or 1 <= percent <= 99:
        return f"{percent:.0f}%"
    if percent < 0.01:
        return "under 0.01%"
    if percent > 99.9:
        return "over 99.9%"
    return f"{percent:.1f}%" if percent >= 0.1 else f"{percent:.2f}%"


def p_hit(belief: WumpusBelief) -> float | None:
    """Return the chance that a shot kills a wumpus, or None if the percepts that may follow hide that."""
    if belief.rules.noise_by_sense["scream"] or belief.p_death(Action.SHOOT):
        return None
    percepts = belief.percept_probabilities(Action.SHOOT)
    p_scream = sum(chance for percept, chance in percepts.items() if percept.scream)
    return p_scream + belief.ending_probabilities(Action.SHOOT)["gold"]  # the last kill may end the game


def on_the_action(belief: WumpusBelief, action: Action) -> Iterator[str]:
    """Yield sentences on what the action risked or achieved."""
    rules = belief.rules
    risk = belief.p_death(action)
    if risk:
        stakes = f"a death scores {rules.rewards.death:,}"
        yield f"The chance that {action.name} was fatal was {chance_text(risk)}, and {stakes}."
        if rules.wumpus_moves:
            yield "After any action a wumpus may move onto the agent's square."
    if risk and action == Action.GO_FORWARD:
        yield from _on_where_a_move_leads(belief)
    elif action == Action.SHOOT and belief.has_arrow and (hit := p_hit(belief)) is not None:
        yield f"The chance of a hit was {chance_text(hit)}, and a miss scores {rules.rewards.arrow:,}."
    elif action == Action.CLIMB and belief.ending_probabilities(action)["climbed"] == 1:
        yield "Climbing out ended the game without gold."


def on_what_was_open(belief: WumpusBelief) -> Iterator[str]:
    """Yield sentences on what the agent could have gone for, and any caveat about the belief."""
    rules = belief.rules
    gold = f"{rules.rewards.gold:,}"
    if belief.last_percept and belief.last_percept.glitter and not rules.noise_by_sense["glitter"]:
        yield f"The glitter showed a gold on its own square, worth {gold}."
    elif rules.wins_by_climbing and not belief.chances_of("golds_held")[0]:
        yield f"It held gold, which is worth {gold} only once it climbs out at the exit."
    elif safe := _safe_frontier(belief):
        names = ", ".join(square_text(square) for square in safe[:_MAX_LISTED_SQUARES])
        yield f"Its percepts proved these unvisited squares safe: {names}."
    yield from caveats(belief)


def _may_slip(belief: WumpusBelief) -> bool:
    return belief.rules.fp != 1


def _on_where_a_move_leads(belief: WumpusBelief) -> Iterator[str]:
    """Yield sentences on where a move could end, and on the square that added most to its risk."""
    board = belief.rules.bounding_board
    places = {square: belief.p_agent(square) for square in board.squares_with(belief.grid("agent").ravel())}
    if len(places) > 1:
        here = max(places, key=places.__getitem__)
        likeliest = f"{square_text(here)}, at {chance_text(places[here])}"
        yield f"It could not be sure of its own square: the likeliest was {likeliest}."
    if belief.heading is None:
        yield "It could not be sure which way it faced."
        return

    fp = sum(candidate * chance for candidate, chance in belief.fp_posterior.items())
    arrivals: dict[Square, float] = defaultdict(float)
    for square, p_there in places.items():
        for slip in Slip:
            beyond = belief.rules.beside(square)[way_of(belief.heading, slip)]
            if beyond is not None:
                arrivals[beyond] += p_there * (fp if slip == Slip.AHEAD else (1 - fp) / 2)
    risks = {square: chance * (1 - belief.p_safe(square)) for square, chance in arrivals.items()}
    if not any(risks.values()):
        return
    riskiest = max(risks, key=risks.__getitem__)
    if len(places) == 1 and not _may_slip(belief) and belief.is_exact:
        yield from belief.explain(riskiest).splitlines()
        return

    # Where the path is in doubt, nearly every percept bears on a square, and a list of them explains nothing.
    if belief.rules.fp is None:
        yield "A move may slip to either side."
    elif _may_slip(belief):
        yield f"A move slips to each side with a chance of {chance_text((1 - fp) / 2)}."
    pit = chance_text(belief.p_pit(riskiest))
    wumpus = chance_text(belief.p_wumpus(riskiest))
    hazards = f"where the chance of a pit was {pit}, and of a live wumpus {wumpus}"
    yield f"This move could have ended on {square_text(riskiest)}, {hazards}."


def _safe_frontier(belief: WumpusBelief) -> list[Square]:
    """Return the unvisited squares to which the agent could walk with no risk at all."""
    rules = belief.rules
    if _may_slip(belief) or rules.wumpus_moves or not belief.is_exact:
        return []
    marks = map_marks(belief)
    if not marks["A"].any():  # it is unsure of its own square, and so of the way to any other
        return []
    board = rules.bounding_board
    visited = marks["V"] | marks["A"]
    near = {neighbour for square in board.squares_with(visited) for neighbour in rules.beside(square)}
    safe = [square for square in board.squares_with(marks["OK"] & ~visited) if square in near]
    # Where the size is hidden, a square may be harmless only because it lies beyond the wall.
    boards = [Board.of(size) for size, chance in belief.size_posterior.items() if chance]
    return [square for square in safe if all(possible.holds(*square) for possible in boards)]
