"""WumpusBelief, the checked and friendly front of the belief's kernels."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from belief import _filter, _queries
from belief._model import model_of
from wumpus import Action, Heading, Percept, Rules, World
from wumpus._checks import MAX_SEED, Randomness, probabilities, seed_from, whole_number
from wumpus._jit import Array
from wumpus._rules import board_of, checked_rules, legal_action
from wumpus._terms import PERCEPTS, Square, percept_code

DEFAULT_FP_CANDIDATES = (1.0, 0.8, 1 / 3)
MAX_FP_CANDIDATES = 101
MAX_DRAWS = 10_000_000
MAX_ENTROPY_WORLDS = 2_000_000_000


class ImpossiblePercept(ValueError):
    """No world that fits the history could have given this percept."""


class Draw(NamedTuple):
    """One way that things could be: the world as it was dealt, and what has changed since."""

    world: World
    square: Square
    heading: Heading
    wumpus_alive: bool


class WumpusBelief:
    """The exact probability of every world, and of the agent's place in it, given the history so far.

    With `Rules(fp=None)` the forward probability is unknown too: one of `fp_candidates`, each equally
    likely at first.

    >>> belief = WumpusBelief()
    >>> belief.observe(Percept())
    >>> belief.update(Action.GO_FORWARD, Percept(breeze=True))
    >>> belief.p_safe((1, 2)), round(belief.p_pit((2, 2)), 3)
    (1.0, 0.522)
    """

    def __init__(self, rules: Rules | None = None, fp_candidates: Iterable[float] | None = None) -> None:
        self._rules = checked_rules(rules)
        self._candidates = _checked_candidates(self._rules, fp_candidates)
        self._board = board_of(self._rules)
        self._model = model_of(self._board, self._rules.pits, self._candidates)
        self._parts = _filter.prior(self._model, self._rules.random_start)
        self._steps = 0
        self._has_percept = False
        self._marginals: Array | None = None

    def observe(self, percept: Percept) -> None:
        """Take in the first percept, which comes before any action."""
        if self._steps:
            raise ValueError("observe takes the first percept only; use update(action, percept) after that")
        self._condition(Action.NO_OP, percept, step=0)

    def update(self, action: Action | str, percept: Percept) -> None:
        """Take in an action and the percept that followed. That the game went on is evidence too."""
        if self._steps == self._rules.max_steps:
            raise ValueError(f"the game is over: the rules allow {self._rules.max_steps} steps")
        self._condition(legal_action(self._rules, action), percept, self._steps + 1)

    def _condition(self, action: Action, percept: Percept, step: int) -> None:
        code = percept_code(percept)
        parts, likelihood = _filter.update(self._parts, self._model, int(action), code)
        if likelihood == 0:
            when = f"after {action.name}" if step else "at the start"
            raise ImpossiblePercept(
                f"step {step}: {PERCEPTS[code]} cannot come {when} in any world that fits the rules "
                "and the history, unless the game has ended"
            )
        self._parts, self._steps, self._has_percept, self._marginals = parts, step, True, None

    def copy(self) -> WumpusBelief:
        """An independent belief. It is cheap, because updates replace arrays and never edit them."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def _with(self, parts: Array, steps_left: int) -> WumpusBelief:
        """A belief under the same rules, made of these parts."""
        twin = self.copy()
        twin._parts, twin._steps = parts, self._rules.max_steps - steps_left
        twin._has_percept, twin._marginals = True, None
        return twin

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def heading(self) -> Heading | None:
        """The way the agent faces, or None while a random start leaves that in doubt."""
        headings = self._parts["heading"]
        return Heading(headings[0]) if (headings == headings[0]).all() else None

    @property
    def has_arrow(self) -> bool:
        return bool(self._parts["has_arrow"][0])

    @property
    def wumpus_alive(self) -> bool:
        return bool(self._parts["wumpus_alive"][0])

    @property
    def steps_left(self) -> int:
        return self._rules.max_steps - self._steps

    @property
    def fp_posterior(self) -> dict[float, float]:
        """The probability of each candidate for fp."""
        masses = np.bincount(self._parts["candidate"], self._parts["mass"], len(self._candidates))
        return dict(zip(self._candidates, (masses / masses.sum()).tolist(), strict=True))

    def p_pit(self, square: Square) -> float:
        return self._marginal_at(_queries.PIT, square)

    def p_wumpus(self, square: Square) -> float:
        """The probability of a live wumpus on this square."""
        return self._marginal_at(_queries.WUMPUS, square)

    def p_gold(self, square: Square) -> float:
        return self._marginal_at(_queries.GOLD, square)

    def p_agent(self, square: Square) -> float:
        return self._marginal_at(_queries.AGENT, square)

    def p_safe(self, square: Square) -> float:
        """The probability of neither a pit nor a live wumpus on this square."""
        return self._marginal_at(_queries.SAFE, square)

    def grid(self, what: str) -> Array:
        """Each square's probability of "pit", "wumpus", "gold", "agent" or "safe", at [y - 1, x - 1]."""
        if what not in _queries.MARGINALS:
            raise ValueError(f"there is no grid of {what!r}; choose from {', '.join(_queries.MARGINALS)}")
        row = self._all_marginals()[_queries.MARGINALS.index(what)]
        return row.reshape(self._board.height, self._board.width).copy()

    def _marginal_at(self, marginal: int, square: Square) -> float:
        index = self._board.index_of(self._board.checked("a square", square))
        return float(self._all_marginals()[marginal, index])

    def _all_marginals(self) -> Array:
        if self._marginals is None:
            marginals = np.zeros((len(_queries.MARGINALS), self._board.n_squares))
            _queries.fill_marginals(self._parts, self._model, marginals)
            self._marginals = marginals
        return self._marginals

    def percept_probabilities(self, action: Action | str) -> dict[Percept, float]:
        """The percepts that can follow an action. What is missing from 1 is death or a win."""
        chosen = int(legal_action(self._rules, action))
        chances = (_filter.update(self._parts, self._model, chosen, code)[1] for code in range(len(PERCEPTS)))
        return {percept: min(p, 1.0) for percept, p in zip(PERCEPTS, chances, strict=True) if p > 0}

    def p_death(self, action: Action | str) -> float:
        """The probability that this action is fatal."""
        if legal_action(self._rules, action) != Action.GO_FORWARD:
            return 0.0
        return _queries.risk_of_moving(self._parts, self._model)

    def entropy(self) -> float:
        """The uncertainty about the world as it was dealt, in bits."""
        starts = self._parts["start"].astype(np.int64) * len(Heading) + self._parts["start_heading"]
        groups = [self._parts[starts == start] for start in np.unique(starts)]
        suspects = (int(np.bitwise_or.reduce(group["pits"]).astype(np.uint64)) for group in groups)
        n_layouts = sum(math.comb(mask.bit_count(), self._rules.pits) for mask in suspects)
        n_worlds = n_layouts * self._board.n_squares**2
        if n_worlds > MAX_ENTROPY_WORLDS:
            raise ValueError(f"entropy sums over at most {MAX_ENTROPY_WORLDS:,} worlds, not {n_worlds:,}")
        return max(0.0, sum(_queries.entropy_of_worlds(group, self._model) for group in groups))

    def sample(self, n: int, rng: Randomness = None) -> list[Draw]:
        """`n` independent draws from the belief. `rng` is a numpy Generator or a seed."""
        n = whole_number("n", n, 0, MAX_DRAWS)
        generator = np.random.default_rng(seed_from(rng))
        chosen = generator.choice(len(self._parts), n, p=self._parts["mass"])
        rolls = generator.integers(MAX_SEED, size=(n, 3))
        return [self._draw(i, *row) for i, row in zip(chosen.tolist(), rolls.tolist(), strict=True)]

    def _draw(self, i: int, *rolls: int) -> Draw:
        part, square_at = self._parts[i], self._board.square_at
        layout, wumpus, gold = _queries.draw_world(self._parts, self._model, i, *rolls)
        world = World(
            pits=[square_at(index) for index in range(self._board.n_squares) if layout >> index & 1],
            wumpus=square_at(wumpus),
            gold=square_at(gold),
            size=self._rules.size,
            start=square_at(part["start"]),
            heading=part["start_heading"],
        )
        return Draw(world, square_at(part["square"]), Heading(part["heading"]), bool(part["wumpus_alive"]))

    def __repr__(self) -> str:
        return f"<WumpusBelief after {self._steps} steps of {self._rules}>"


def _checked_candidates(rules: Rules, candidates: Iterable[float] | None) -> tuple[float, ...]:
    if candidates is None:
        return DEFAULT_FP_CANDIDATES if rules.fp is None else (rules.fp,)
    if rules.fp is not None:
        raise ValueError(f"fp_candidates need Rules(fp=None), but these rules say that fp is {rules.fp}")
    distinct = probabilities("fp_candidates", candidates)
    whole_number("the number of fp_candidates", len(distinct), 1, MAX_FP_CANDIDATES)
    return distinct
