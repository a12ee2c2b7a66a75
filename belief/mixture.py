"""The exact belief: a mixture of factored components. This class checks its input and calls the kernels."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from belief import bayes_filter, priors, queries, states
from belief.arrays import BeliefArrays
from belief.base import Belief, Marginals
from belief.bitset import unpack
from belief.budget import Budget, affordable_components
from belief.errors import BeliefTooLarge, ImpossiblePercept, game_over
from belief.explain.evidence import Evidence, Step
from belief.explain.sentences import Explainer
from belief.factored import Components, canonical_bytes
from belief.model import BeliefModel, belief_model
from belief.render.heat_maps import HEAT_MAPS, heat_pictures, heat_text
from belief.render.textbook_map import draw_map, marks_of
from wumpus import Action, Heading, Percept, Rules, State, World
from wumpus.board import Size
from wumpus.dealing import as_told
from wumpus.dynamics import is_out_of_time
from wumpus.jit.kernels import Array
from wumpus.render.board import captioned
from wumpus.render.shapes import Picture
from wumpus.render.svg import svg
from wumpus.rules import checked_rules, legal_action
from wumpus.support.checks import positive_number, probabilities, whole_number
from wumpus.support.random_streams import Randomness, generator_from, seed_from
from wumpus.terms import PERCEPTS, SCREAM, Square, parse_term, percept_code

DEFAULT_FP_CANDIDATES = (1.0, 0.8, 1 / 3)
MAX_FP_CANDIDATES = 101


class Draw(NamedTuple):
    """One possibility: the world as it was at the start, and what has changed since."""

    world: World
    square: Square
    heading: Heading
    wumpus_alive: bool


class WumpusBelief(Belief):
    """The exact probability of every world, and of the agent's place in it, given the history so far.

    With `Rules(fp=None)` the forward probability is unknown too: one of `fp_candidates`, each equally
    likely at first unless `fp_prior` weighs them. Where the rules hide the size, so does the belief: its
    grids then cover every board that it may be. Under slip the belief is a mixture, which can grow fast on
    a large board. Past `max_parts` an update raises BeliefTooLarge, unless `approximate` lets it keep the
    likeliest components.

    >>> belief = WumpusBelief()
    >>> belief.observe(Percept())
    >>> belief.update(Action.GO_FORWARD, Percept(breeze=True))
    >>> belief.p_safe((1, 2)), round(belief.p_pit((2, 2)), 3)
    (1.0, 0.522)
    """

    def __init__(
        self,
        rules: Rules | None = None,
        fp_candidates: Iterable[float] | None = None,
        *,
        max_parts: int | None = None,
        approximate: bool = False,
        fp_prior: Sequence[float] | None = None,
    ) -> None:
        self._rules = as_told(checked_rules(rules))
        self._candidates = _checked_candidates(self._rules, fp_candidates)
        self._model = belief_model(self._rules, self._candidates)
        self._board = self._rules.bounding_board
        self._budget = Budget.of(self._model, max_parts, approximate)
        poses = priors.starting_poses(self._model)
        n_parts = len(self._model.inside) * len(poses) * len(self._candidates) * priors.N_SQUARE_PERCEPTS
        if n_parts > max(affordable_components(self._model), self._budget.max_parts):
            raise BeliefTooLarge(
                f"the prior needs {n_parts:,} components; use fewer fp_candidates or raise max_parts"
            )
        self._initial = priors.initial_components(self._model, poses, self._rules.boards.values())
        self._components = priors.about_to_sense(self._initial, self._model)
        if fp_prior is not None:
            if len(fp_prior) != len(self._candidates):
                raise ValueError(
                    f"fp_prior needs a weight for each of the {len(self._candidates)} candidates"
                )
            odds = np.array([positive_number("each weight in fp_prior", each) for each in fp_prior])
            for components in self._initial, self._components:
                components["weight"] *= odds[components["candidate"]]
                components["weight"] /= components["weight"].sum()
        self._steps, self._dropped = 0, 0.0
        self._score, self._keeps_score = 0, self._rules.least_score is not None
        self._opening: tuple[Step, ...] = ()  # what was sensed before the first action
        self._history = b""  # an action and a percept for each step
        self._marginals: Array | None = None

    @classmethod
    def from_squares(
        cls,
        percepts: Mapping[Square, Percept],
        rules: Rules | None = None,
        heading: Heading | str = Heading.EAST,
    ) -> WumpusBelief:
        """The belief of an agent that has been on these squares and sensed this, as in the textbook.

        It now stands on the last one, facing `heading`. With a random start, it began on the first.
        """
        belief = cls(rules)
        if not isinstance(percepts, Mapping):
            raise TypeError(f"from_squares takes a dict such as {{(1, 1): Percept()}}, not {percepts!r}")
        if not percepts:
            return belief
        board, model, facing = belief._board, belief._model, parse_term(Heading, heading)
        steps = [
            Step(
                0,
                Action.NO_OP,
                percept_code(percept),
                board.index_of(board.checked("a square", square)),
                facing,
            )
            for square, percept in percepts.items()
        ]
        if belief.rules.random_start:
            belief._initial = priors.initial_components(
                model, [(steps[0].square, facing)], belief.rules.boards.values()
            )
        components = belief._initial
        for square, step in zip(percepts, steps, strict=True):
            if step.percept & SCREAM:
                raise ValueError(
                    f"the scream on {square} needs its shot: give that to update(action, percept)"
                )
            arrived, sensed = (
                priors.put_on(components, model, step.square),
                step.percept & bayes_filter.SENSES,
            )
            components, likelihood = bayes_filter.update(arrived, model, step.action, sensed)
            if not likelihood:
                raise ImpossiblePercept(
                    f"{PERCEPTS[step.percept]} on {square} fits no world, given the squares before it"
                )
            components["heading"] = facing
        belief._components, belief._opening = components, tuple(steps)
        return belief

    def observe(self, percept: Percept) -> None:
        """Take in the first percept, which comes before any action."""
        if self._steps:
            raise ValueError("observe takes the first percept only; use update(action, percept) after that")
        code = percept_code(percept)
        self._condition(self._components, Action.NO_OP, code, step=0)
        self._opening = self._opening or (Step(0, Action.NO_OP, code),)

    def update(self, action: Action | str, percept: Percept) -> None:
        """Take in an action and the percept that followed. That the game went on is evidence too."""
        self._advance(self._components, action, percept)

    def recover(self, action: Action | str, percept: Percept) -> None:
        """In place of an `update` that failed because an approximation had dropped the truth.

        The map and the agent's square are forgotten, and `dropped_mass` becomes 1.
        """
        if not self._budget.approximate:
            raise ValueError("recover forgets evidence, so it needs WumpusBelief(rules, approximate=True)")
        self._advance(priors.lost(self._components, self._model), action, percept)
        self._dropped = 1.0

    def update_or_recover(self, action: Action | str, percept: Percept) -> None:
        """`update`, or `recover` if it is only an approximation that makes the percept impossible."""
        try:
            self.update(action, percept)
        except ImpossiblePercept:
            if not self._dropped:
                raise
            self.recover(action, percept)

    def _advance(self, components: Components, action: Action | str, percept: Percept) -> None:
        if not self.steps_left:
            raise game_over(self._rules, self._steps)
        action, code = legal_action(self._rules, action), percept_code(percept)
        known = self._components
        self._condition(components, action, code, self._steps + 1)
        if self._keeps_score:
            self._score += bayes_filter.reward_before(known[0], self._model, int(action), code)
        self._history += bytes((action, code))

    def _condition(self, components: Components, action: Action, code: int, step: int) -> None:
        components, likelihood = bayes_filter.update(components, self._model, int(action), code)
        if likelihood == 0:
            when = f"after {action.name}" if step else "at the start"
            worlds = (
                "that the approximation kept; see recover"
                if self._dropped
                else "that fits the rules and the history"
            )
            raise ImpossiblePercept(
                f"step {step}: unless the game has ended, {PERCEPTS[code]} cannot come {when} "
                f"in any world {worlds}"
            )
        self._components, dropped = self._budget.fit(components, step)
        self._dropped += (1 - self._dropped) * dropped
        self._steps, self._marginals = step, None

    def copy(self) -> WumpusBelief:
        """An independent belief. It is cheap, because updates replace arrays and never edit them."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def given_fp(self, fp: float) -> WumpusBelief:
        """The belief conditioned on one of its candidates, whose `rules` then have that fp."""
        if not self.fp_posterior.get(fp):
            possible = ", ".join(f"{each:.4g}" for each, chance in self.fp_posterior.items() if chance)
            raise ValueError(
                f"fp must be one of the candidates that are still possible ({possible}), not {fp!r}"
            )
        twin, candidate = self.copy(), self._candidates.index(fp)
        twin._components = self.arrays().given_candidate(candidate, fp).components
        twin._initial = self._initial[self._initial["candidate"] == candidate]
        twin._rules, twin._marginals = (
            self._rules if self._rules.fp == fp else replace(self._rules, fp=fp),
            None,
        )
        return twin

    def key(self) -> Hashable:
        return self._rules, self._candidates, self._steps, self._score, canonical_bytes(self._components)

    @property
    def components(self) -> Components:
        """The mixture, as a record array with the fields of `belief.factored`. Do not change it."""
        return self._components

    @property
    def model(self) -> BeliefModel:
        """What kernels take along with `components`."""
        return self._model

    def arrays(self) -> BeliefArrays:
        """This belief as a batch of one."""
        return BeliefArrays(
            self._components, np.array([0, len(self._components)]), self.steps_left, self._rules.fp
        )

    @property
    def fp_candidates(self) -> tuple[float, ...]:
        """The values that fp may have; only one, if the rules give it."""
        return self._candidates

    @property
    def max_parts(self) -> int:
        """The most components that it keeps."""
        return self._budget.max_parts

    @property
    def last_percept(self) -> Percept | None:
        if self._history:
            return PERCEPTS[self._history[-1]]
        return PERCEPTS[self._opening[-1].percept] if self._opening else None

    @property
    def history(self) -> Hashable:
        """Equal for beliefs that have had the same actions and percepts. It is cheaper than `key`."""
        return self._opening, self._history

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def heading(self) -> Heading | None:
        """The way the agent faces, or None while a random start leaves that in doubt."""
        headings = self._components["heading"]
        return Heading(headings[0]) if (headings == headings[0]).all() else None

    @property
    def has_arrow(self) -> bool:
        """Whether an arrow is left."""
        return bool(self._components["arrows"][0])

    @property
    def has_gold(self) -> bool:
        """Whether the agent carries a gold, which then lies on no square."""
        return self.golds_held > 0

    @property
    def golds_held(self) -> int:
        return int(self._components["golds_held"][0])

    @property
    def wumpus_alive(self) -> bool:
        """False once a scream has been heard for every wumpus, where their number is known."""
        return bool(self._components["wumpus_alive"][0])

    @property
    def steps_left(self) -> int:
        is_over = self._steps and is_out_of_time(self._model.rules, self._steps, self._score)
        return 0 if is_over else self._rules.max_steps - self._steps

    def known_fields(self) -> dict[str, Any]:
        """Those of a `State` that the agent knows."""
        last, arrows = self.last_percept or Percept(), int(self._components["arrows"][0])
        return {
            "has_arrow": arrows > 0,
            "spare_arrows": max(arrows - 1, 0),
            "bump": last.bump,
            "scream": last.scream,
            "steps": self._steps,
            "outcome": None if self.steps_left else "timeout",
            "score": self._score,
        }

    @property
    def n_parts(self) -> int:
        """How many components the mixture has now."""
        return len(self._components)

    @property
    def dropped_mass(self) -> float:
        """0 while the belief is exact; then 1 less the product of the shares that each update kept."""
        return self._dropped

    @property
    def fp_posterior(self) -> dict[float, float]:
        """The probability of each candidate for fp."""
        return self._posterior("candidate", self._candidates)

    @property
    def size_posterior(self) -> dict[Size, float]:
        """The probability of each size that the board may have, by the rules."""
        return self._posterior("board", [board.size for board in self._rules.boards])

    def _posterior(self, field: str, values: Sequence[Any]) -> dict[Any, float]:
        weights = np.bincount(self._components[field], self._components["weight"], len(values))
        return dict(zip(values, (weights / weights.sum()).tolist(), strict=True))

    def marginals(self) -> Marginals:
        if self._marginals is None:
            self._marginals = queries.marginals_of(self._components, self._model)
        return self._marginals

    def percept_probabilities(self, action: Action | str) -> dict[Percept, float]:
        chances = self._percept_chances(legal_action(self._rules, action)).tolist()
        return {percept: min(p, 1.0) for percept, p in zip(PERCEPTS, chances, strict=True) if p > 0}

    def expected_reward(self, action: Action | str) -> float:
        action = legal_action(self._rules, action)
        return bayes_filter.expected_reward(
            self._components[0], self._model, int(action), self._percept_chances(action)
        )

    def _percept_chances(self, action: Action) -> bayes_filter.PerceptChances:
        chances = np.empty(len(PERCEPTS))
        bayes_filter.fill_percept_chances(self._components, self._model, int(action), chances)
        return chances

    def p_death(self, action: Action | str) -> float:
        """The probability that this action is fatal."""
        if legal_action(self._rules, action) != Action.GO_FORWARD:
            return 0.0
        return queries.risk_of_moving(self._components, self._model)

    def entropy(self) -> float:
        """The uncertainty about the world as it was at the start, in bits."""
        from belief.entropy import entropy  # scipy is slow to import

        return entropy(self._components, self._model)

    def information_gain(self, action: Action | str) -> float:
        """By how many bits this action is expected to lower `entropy`. An ending tells something too."""
        from belief.entropy import information_gain

        chosen, successors = int(legal_action(self._rules, action)), []
        for code in range(len(PERCEPTS)):
            components, chance = bayes_filter.update(self._components, self._model, chosen, code)
            components["weight"] *= chance
            successors += [components] * (chance > 0)
        return information_gain(self._components, successors, self._model)

    def explain(self, square: Square) -> str:
        """A square's verdict with the percepts that force it, or its odds and those that bear on them."""
        index = self._board.index_of(self._board.checked("a square", square))
        if not unpack(self._model.inside[self._components["board"]], self._board.n_squares)[:, index].any():
            return "({},{}) is beyond the wall.".format(*square)
        later = map(Step, range(1, self._steps + 1), self._history[::2], self._history[1::2])
        evidence = Evidence(self._initial, self._model, [*self._opening, *later])
        sentences = Explainer(evidence, self._model, self._board, index).sentences(self.marginals())
        return "\n".join([*sentences, *self._caveats()])

    def evidence_of(self, history: Sequence[tuple[Action | None, Percept]]) -> Evidence:
        """The facts in any history from this belief's start, even an impossible one."""
        actions = [Action.NO_OP if action is None else action for action, _ in history]
        steps = map(Step, range(len(history)), actions, (percept_code(percept) for _, percept in history))
        return Evidence(self._initial, self._model, list(steps))

    def sample(self, n: int, rng: Randomness = None) -> list[Draw]:
        """`n` independent draws from the belief. `rng` is a numpy Generator or a seed."""
        at, sizes, draws = self._board.square_at, list(self.size_posterior), []
        for component, (pits, live, dead, _, golds) in states.sample_worlds(
            self, n, np.random.default_rng(seed_from(rng))
        ):
            size, start, heading = (
                sizes[component["board"]],
                at(component["start"]),
                component["start_heading"],
            )
            world = World(pits, size=size, start=start, heading=heading, wumpuses=live | dead, golds=golds)
            draws.append(Draw(world, at(component["square"]), Heading(component["heading"]), bool(live)))
        return draws

    def sample_states(self, n: int, rng: Randomness = None) -> list[State]:
        return states.sample_states(self, n, generator_from(rng))

    def p_state(self, state: State) -> float:
        """The probability that this is the present state."""
        return states.state_probability(self, state)

    def most_probable_state(self) -> State:
        """The present state with the highest `p_state`. Large boards are refused."""
        return states.most_probable_state(self)

    def _caveats(self) -> list[str]:
        return [f"This belief is approximate: it has dropped {self._dropped:.3g} of its probability."] * (
            self._dropped > 0
        )

    def __str__(self) -> str:
        """The textbook's map."""
        return "\n".join([draw_map(self._board, self.marks()), *self._caveats()])

    def heat_maps(self) -> str:
        """The chances of a pit, the wumpus, the gold and the agent on each square, as text."""
        return "\n".join(
            [heat_text(self._board, {what: self.grid(what) for what in HEAT_MAPS}), *self._caveats()]
        )

    def marks(self) -> dict[str, Array]:
        """For each mark of the textbook's map, a flag for each square."""
        return marks_of(self._components, self._model, self.marginals())

    def picture(self, in_a_row: int = 4) -> Picture:
        grids = {what: self.grid(what) for what in HEAT_MAPS}
        return captioned(heat_pictures(self._board, grids, in_a_row), self._caveats())

    def _repr_svg_(self) -> str:
        return svg(self.picture(), repr(self))

    def __repr__(self) -> str:
        caveat = f", approximate, {self._dropped:.3g} dropped" if self._dropped else ""
        return f"<WumpusBelief after {self._steps} steps of {self._rules}{caveat}>"


def _checked_candidates(rules: Rules, candidates: Iterable[float] | None) -> tuple[float, ...]:
    if candidates is None:
        return DEFAULT_FP_CANDIDATES if rules.fp is None else (rules.fp,)
    if rules.fp is not None:
        raise ValueError(f"fp_candidates need Rules(fp=None), but these rules say that fp is {rules.fp}")
    distinct = probabilities("fp_candidates", candidates)
    whole_number("the number of fp_candidates", len(distinct), 1, MAX_FP_CANDIDATES)
    return distinct
