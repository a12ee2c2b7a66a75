"""`WumpusBelief`, as its users see it.

The class keeps a history and the `Distribution` that it has led to, checks its caller's input, and hands each
question on. The distribution is a factored `Mixture` under the rules that one allows, and otherwise the
general filter's.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from belief import explanation, hindsight, mixture, views, visits
from belief.arrays import BeliefArrays
from belief.base import AGENT, Belief, ImpossiblePercept, Marginals, game_over
from belief.budget import Budget
from belief.distribution import BEFORE_ACTING, Distribution
from belief.estimation import checked_candidates, checked_fp_prior
from belief.evidence import Evidence, Step
from belief.factored import Components
from belief.general.listed import ListedStates, first_distribution
from belief.general.particles import Particles
from belief.general.prior import Prior, known_worlds
from belief.mixture import Mixture
from belief.model import BeliefModel
from belief.no_room import advice_on_a_step
from wumpus import Action, Heading, Percept, Rules, State, StateBatch, World
from wumpus.board import Board, Size
from wumpus.dynamics import rule_tables
from wumpus.jit.kernels import Array
from wumpus.rules import checked_rules, legal_action
from wumpus.support.checks import true_or_false, whole_number
from wumpus.support.random_streams import Randomness, generator_from, seed_from
from wumpus.terms import (
    CLIMBED,
    DEATH,
    GOLD,
    PERCEPTS,
    Outcome,
    Square,
    parse_term,
    percept_code,
    square_text,
)
from wumpus.trial_rules import as_told, check_hidden_size

MAX_DRAWS = 10_000_000  # on up to 64 squares


class Draw(NamedTuple):
    """One possibility that `WumpusBelief.sample` has drawn: a world, and what has changed in it.

    Attributes:
        world: The world as it was at the start of the game.
        square: The agent's square now.
        heading: The way that the agent faces now.
        wumpus_alive: Whether any wumpus is still alive.
    """

    world: World
    square: Square
    heading: Heading
    wumpus_alive: bool


class WumpusBelief(Belief):
    """The probability of every world, and of the agent's place in it, given the history so far.

    Pass the first percept to `observe`, and then each action with the percept that followed it to `update`.
    Then ask what a square holds, with `p_pit`, `p_wumpus`, `p_gold` or `p_safe`, or what an action will
    bring, with `p_death` or `percept_probabilities`. What is certain has a probability of exactly 0 or 1.
    `probability` takes any sentence of logic.
    `print(belief)` draws the textbook's map, and `explain` gives the reasons.

    >>> belief = WumpusBelief()
    >>> belief.observe(Percept())
    >>> belief.update(Action.GO_FORWARD, Percept(breeze=True))
    >>> belief.p_safe((1, 2)), round(belief.p_pit((2, 2)), 3)
    (1.0, 0.522)

    Under most rules the belief is a weighted mixture. Each of its components, or parts, supposes a path that
    the agent may have taken, and holds what the percepts then imply. Under others, such as `wumpus_moves`,
    its parts are all the possible states. Both are exact, and `max_parts` limits their size. Where the states
    are too many to list, the belief is a particle filter, and `is_exact` is False.

    Args:
        rules: The game; by default the standard one. With `Rules(fp=None)` the belief also infers how often
            moves slip, and where the rules hide the size, it infers that too.
        fp_candidates: The values that an unknown fp may have; by default 1, 0.8 and 1/3.
        max_parts: The most parts that the belief may have. The default is 2,000,000, and fewer on boards of
            over 64 squares.
        approximate: What happens past `max_parts`. If False, the belief raises `BeliefTooLarge`. If True, a
            mixture merges its lightest components, which rules out no state, and a list of states gives way
            to particles. By default a mixture raises, and a list gives way.
        fp_prior: A positive weight for each of `fp_candidates`. By default they are equally likely.

    Raises:
        BeliefTooLarge: If the prior alone has too many parts, and may not approximate.
        ValueError: If the board has over 1,024 squares, if the rules have yet to draw their start, if a
            hidden size is not among their `sizes`, if `fp_candidates` are given for rules that have an fp, or
            if `fp_prior` does not have a positive weight for each candidate.
        TypeError: If `rules` is not a `Rules`.
    """

    def __init__(
        self,
        rules: Rules | None = None,
        fp_candidates: Iterable[float] | None = None,
        *,
        max_parts: int | None = None,
        approximate: bool | None = None,
        fp_prior: Sequence[float] | None = None,
    ) -> None:
        self._take_rules(rules, fp_candidates)
        fp_weights = None if fp_prior is None else checked_fp_prior(fp_prior, len(self._candidates))
        is_factored = mixture.COVERAGE.covers(self._rules)
        approximate = true_or_false("approximate", not is_factored if approximate is None else approximate)
        self._fp_weights: Array | None = fp_weights  # the candidates' prior, unless they are equally likely
        self._distribution: Distribution
        if is_factored:
            self._distribution = Mixture.prior(
                self._rules, self._candidates, fp_weights, max_parts, approximate
            )
        else:
            prior = Prior(self._rules, self._candidates, fp_weights)
            self._distribution = first_distribution(prior, max_parts, approximate)

    def _take_rules(self, rules: Rules | None, fp_candidates: Iterable[float] | None) -> None:
        """Set all of a new belief but its distribution."""
        rules = checked_rules(rules)
        check_hidden_size(rules)
        self._rules = as_told(rules)
        self._board = self._rules.bounding_board
        self._candidates = checked_candidates(self._rules, fp_candidates)
        self._fp_weights = None
        self._opening: tuple[Step, ...] = ()  # what was sensed before the first action
        self._history = b""  # the codes of an action and a percept for each step
        self._steps = 0
        self._log_likelihood = 0.0
        self._before_acting: Distribution | None = None  # kept from the first action on, for hindsight
        # These are worked out on first use.
        self._marginals: Marginals | None = None
        self._past_squares: dict[int, Array] = {}  # by step

    @classmethod
    def from_worlds(
        cls,
        worlds: Iterable[World],
        rules: Rules | None = None,
        weights: Sequence[float] | None = None,
        *,
        max_parts: int | None = None,
    ) -> WumpusBelief:
        """Make a belief whose prior is a list of worlds, in place of all those that the rules allow.

        >>> worlds = [World([(2, 1)], (3, 3), (4, 4)), World([(1, 2)], (3, 3), (1, 1))]
        >>> belief = WumpusBelief.from_worlds(worlds)
        >>> belief.observe(Percept(breeze=True))
        >>> belief.p_pit((2, 1))
        1.0

        Args:
            worlds: The worlds that the agent may be in. They need not be ones that the rules would deal.
            rules: The game; by default the standard one, on the first world's board.
            weights: A weight for each world. By default they are equal, so a world that is listed twice is
                twice as likely.
            max_parts: The most states that the belief may list, before it becomes a particle filter.

        Returns:
            A belief that has had no percept yet.

        Raises:
            ValueError: If there is no world, a world is not on the rules' board, or a weight is negative or
                missing.
            TypeError: If `worlds` holds anything but a `World`.
        """
        worlds = [worlds] if isinstance(worlds, World | str) else list(worlds)  # type: ignore[list-item]
        for world in worlds:
            if not isinstance(world, World):
                raise TypeError(f"from_worlds takes a list of World, such as World.read's, not {world!r:.80}")
        if rules is None and worlds:
            rules = Rules(size=worlds[0].size)
        belief = object.__new__(WumpusBelief)
        belief._take_rules(rules, None)
        prior = Prior(belief._rules, belief._candidates, known=known_worlds(worlds, belief._rules, weights))
        belief._distribution = first_distribution(prior, max_parts, approximate=True)
        return belief

    @classmethod
    def from_squares(
        cls,
        percepts: Mapping[Square, Percept],
        rules: Rules | None = None,
        heading: Heading | str = Heading.EAST,
    ) -> WumpusBelief:
        """Make a belief from evidence in the textbook's form: the percept on each visited square.

        >>> seen = {(1, 1): Percept(), (2, 1): Percept(breeze=True), (1, 2): Percept(breeze=True)}
        >>> round(WumpusBelief.from_squares(seen, Rules.classic()).p_pit((2, 2)), 2)
        0.86

        Args:
            percepts: What the agent sensed on each square. It now stands on the last one, and under a random
                start it began on the first. A bump is ignored.
            rules: The game; by default the standard one.
            heading: The way that the agent faces now.

        Returns:
            A belief with all its steps left, from which `update` can go on.

        Raises:
            ImpossiblePercept: If no world gives all these percepts.
            ValueError: If a square is off the board, or a percept has a scream, which needs its shot; or
                under rules such as `wumpus_moves`, where the order of the visits matters.
            TypeError: If `percepts` is not a dict.
        """
        belief = cls(rules)
        if not isinstance(percepts, Mapping):
            raise TypeError(f"from_squares takes a dict such as {{(1, 1): Percept()}}, not {percepts!r}")
        mixture.COVERAGE.check(belief.rules)
        if percepts:
            belief._opening = visits.as_steps(percepts, belief._board, parse_term(Heading, heading))
            for after, likelihood in visits.conditioned_in_turn(belief._mixture, belief._opening):
                belief._adopt(after, likelihood)
        return belief

    # Taking in evidence

    def observe(self, percept: Percept) -> None:
        """Condition the belief on the first percept of a game, in place.

        Args:
            percept: What the agent senses before its first action.

        Raises:
            ImpossiblePercept: If no world gives this percept at the start.
            BeliefTooLarge: If the exact belief would pass `max_parts`, and may not approximate.
            ValueError: If the belief has already been updated with an action.
        """
        if self._steps:
            raise ValueError("observe takes the first percept only; use update(action, percept) after that")
        code = percept_code(percept)
        self._adopt(*self._filtered(BEFORE_ACTING, code))
        if not self._opening:
            self._opening = (Step(0, Action.NO_OP, code),)

    def update(self, action: Action | str, percept: Percept) -> None:
        """Move the belief on by one step, in place, by Bayes' rule.

        That the game went on is evidence too: after a move, the agent's square holds no pit and no live
        wumpus. If this raises an error, the belief stays as it was.

        Args:
            action: What the agent did: an `Action` or its name.
            percept: What it sensed afterwards. Do not pass in the percept that comes with a death, a win or
                climbing out.

        Raises:
            ImpossiblePercept: If no world that fits the history gives this percept after this action.
            BeliefTooLarge: If the exact belief would pass `max_parts`, and may not approximate.
            ValueError: If the rules have no such action, or no step is left.
        """
        number = self._next_action(action)
        code = percept_code(percept)
        self._advance(number, code, *self._filtered(number, code))

    def _next_action(self, action: Action | str) -> int:
        """Return the number of an action, if the rules have it and a step is left for it."""
        if self._distribution.is_over:
            raise game_over(self._rules, self._steps)
        return int(legal_action(self._rules, action))

    def _filtered(self, action: int, percept: int) -> tuple[Distribution, float]:
        """Return the distribution after a step and the step's likelihood, or raise ImpossiblePercept."""
        after, likelihood = self._distribution.after(action, percept)
        if after is None:
            raise ImpossiblePercept(self._impossible(action, percept))
        return after, likelihood

    def _advance(self, action: int, percept: int, after: Distribution, likelihood: float) -> None:
        """Record a step, and take on the distribution that it has led to."""
        if not self._steps:
            self._before_acting = self._distribution
        self._history += bytes((action, percept))
        self._steps += 1
        self._adopt(after, likelihood)

    def _adopt(self, after: Distribution, likelihood: float) -> None:
        """Take on the distribution that follows from some evidence, which had this likelihood."""
        if isinstance(after, Particles) and after.refills > self.refills:
            after.report_refill()
        self._distribution = after
        self._log_likelihood += math.log(likelihood)
        self._marginals = None
        self._past_squares = {}

    def _impossible(self, action: int, percept: int) -> str:
        """Return the message for a percept that cannot come after this action."""
        step = 0
        when = "at the start"
        if action != BEFORE_ACTING:
            step = self._steps + 1
            when = f"after {Action(action).name}"
        claim = f"{PERCEPTS[percept]} cannot come {when} in any world that fits the rules and the history"
        advice = ""
        if self.is_factored and self.is_exact:
            earlier = [*(visit.percept for visit in self._opening), *self._history[1::2]]
            advice = advice_on_a_step(self._rules, self._distribution, earlier, action, percept)
        return f"step {step}: unless the game has ended, {claim}{advice}"

    # Other beliefs from this one

    def copy(self) -> WumpusBelief:
        """Copy the belief. It costs next to nothing, because updates replace arrays and never edit them.

        Returns:
            An equal belief, which can be updated without changing this one.
        """
        duplicate = object.__new__(type(self))
        duplicate.__dict__ = self.__dict__.copy()
        return duplicate

    def successors(self, action: Action | str) -> list[tuple[Percept, float, WumpusBelief]]:
        """Look one step ahead along every percept, and leave this belief as it is.

        >>> belief = WumpusBelief.from_squares({(1, 1): Percept(stench=True)})
        >>> [(percept.scream, p, after.p_wumpus((1, 2))) for percept, p, after in belief.successors("shoot")]
        [(False, 0.5, 1.0), (True, 0.5, 0.0)]

        Args:
            action: What the agent would do.

        Returns:
            Each percept that can follow, its probability, and the belief after it. What is missing from 1 is
                the probability that the action ends the game, by death, a win or climbing out.

        Raises:
            BeliefTooLarge: If an exact belief would pass `max_parts`, and may not approximate.
            ValueError: If the rules have no such action, or no step is left.
        """
        number = self._next_action(action)
        found = []
        for code, chance, distribution, likelihood in self._distribution.successors(number):
            after = self.copy()
            after._advance(number, code, distribution, likelihood)
            found.append((PERCEPTS[code], min(chance, 1.0), after))
        return found

    def given_fp(self, fp: float) -> WumpusBelief:
        """Suppose that one of the candidates for an unknown fp is the true one.

        Args:
            fp: A key of `fp_posterior` whose probability is above 0.

        Returns:
            A new belief, conditioned on that value. Its `rules` have that fp.

        Raises:
            ValueError: If `fp` is no candidate, or the history has ruled it out.
        """
        posterior = self.fp_posterior
        if not posterior.get(fp):
            possible = ", ".join(f"{value:.4g}" for value, chance in posterior.items() if chance)
            raise ValueError(
                f"fp must be one of the candidates that are still possible ({possible}), not {fp!r}"
            )
        given = self.copy()
        if self._rules.fp == fp:
            return given
        candidate = self._candidates.index(fp)
        weights = np.ones(len(posterior)) if self._fp_weights is None else self._fp_weights
        # By Bayes' rule, P(percepts | fp) / P(percepts) is the posterior of fp over its prior.
        given._adopt(
            self._distribution.given_candidate(candidate), posterior[fp] * weights.sum() / weights[candidate]
        )
        if self._before_acting is not None and not self.n_particles:
            given._before_acting = self._before_acting.given_candidate(candidate)
        given._rules = replace(self._rules, fp=fp)
        return given

    def key(self) -> Hashable:
        """Identify the belief, so that a search can cache its value.

        Returns:
            A hashable value that is equal for beliefs with the same knowledge and steps left, whatever
                history led to them.
        """
        return self._rules, self._candidates, self._steps, self._distribution.fingerprint()

    # What the agent knows of itself

    @property
    def rules(self) -> Rules:
        """The rules as the agent was told them: without an fp or a size that is hidden from it."""
        return self._rules

    @property
    def steps_left(self) -> int:
        """How many more actions the rules allow: 0 at the step limit, or below the least score."""
        if self._distribution.is_over:
            return 0
        return self._rules.max_steps - self._steps

    @property
    def last_percept(self) -> Percept | None:
        """The latest percept, or None before the first."""
        if self._history:
            return PERCEPTS[self._history[-1]]
        if self._opening:
            return PERCEPTS[self._opening[-1].percept]
        return None

    @property
    def heading(self) -> Heading | None:
        """The way that the agent faces, or None while a random start leaves that in doubt."""
        headings = self._distribution.field("heading")
        return Heading(headings[0]) if (headings == headings[0]).all() else None

    @property
    def has_arrow(self) -> bool:
        """Whether the agent has an arrow left."""
        return bool(self._likeliest("arrows"))

    @property
    def has_gold(self) -> bool:
        """Whether the agent carries a gold, which then lies on no square."""
        return self.golds_held > 0

    @property
    def golds_held(self) -> int:
        """How many golds the agent carries; or the likeliest number, if noise on glitter leaves a doubt."""
        return self._likeliest("golds_held")

    @property
    def wumpus_alive(self) -> bool:
        """Whether a wumpus may be alive: False once the rules' number of them has been heard to scream."""
        return bool(self._distribution.field("wumpus_alive").any())

    def _likeliest(self, field: str) -> int:
        return int(self.chances_of(field).argmax())

    def chances_of(self, field: str, n_values: int = 0) -> Array:
        """Return at [value] the probability of each heading, number of arrows or of golds_held, and so on."""
        weights = np.bincount(self._distribution.field(field), self._distribution.weights, n_values)
        return weights / weights.sum()

    # Probabilities

    def marginals(self) -> Marginals:
        """Get the five grids of probabilities at once.

        Returns:
            An array with a row each for pit, wumpus, gold, agent and safe, and a column for each square,
                counted row by row from (1, 1). The belief keeps it, so do not change it.
        """
        if self._marginals is None:
            self._marginals = self._distribution.marginals()
        return self._marginals

    def probability(self, sentence: str, given: str | None = None) -> float:
        """Get the probability of any sentence of logic about the present state.

        >>> seen = {(1, 1): Percept(), (2, 1): Percept(breeze=True), (1, 2): Percept(breeze=True)}
        >>> belief = WumpusBelief.from_squares(seen, Rules.classic())
        >>> round(belief.probability("P22 & ~P31"), 3), belief.probability("P13 & P31", given="~P22")
        (0.69, 1.0)

        Args:
            sentence: A sentence in the notation and the symbols of `KnowledgeBase`, such as "P22 | W13"
                or "exactly 1 of P13, P22, P31". L21 says that the agent is on (2, 1).
            given: Another sentence, to suppose true.

        Returns:
            P(sentence | given, the history). It is exact if the belief `is_exact`, and then 0 or 1 only for
                a certainty.

        Raises:
            ValueError: If a sentence cannot be read, if it has a symbol that says nothing of the game, or if
                `given` has probability 0.
            BeliefTooLarge: If the answer would take more than a few seconds.
            TypeError: If a sentence is not text.
        """
        from belief.sentences.probability import probability  # late, so that agents need not load the logic

        return probability(self._distribution, self._rules, sentence, given)

    def p_agent(self, square: Square, step: int | None = None) -> float:
        """Ask whether the agent is on a square, or in hindsight, whether it was.

        >>> belief = WumpusBelief.from_squares({(1, 1): Percept()}, Rules.classic(fp=0.8))
        >>> belief.update("go_forward", Percept())
        >>> round(belief.p_agent((2, 1)), 3)
        0.889
        >>> belief.update("go_forward", Percept(bump=True))
        >>> belief.p_agent((2, 1), step=1)
        1.0

        Args:
            square: Its (x, y), counted from (1, 1).
            step: A number of actions, from 0 to all that have been taken, which is the default.

        Returns:
            The probability that the agent was there after so many actions, given all its percepts until now.

        Raises:
            ValueError: If the square is off the board, or the step has not been reached.
            BeliefTooLarge: If a list of states would pass its limit on the way from that step.
        """
        index = self._index_of(square)
        return float(self._squares_at(step)[index])

    def grid(self, what: str, step: int | None = None) -> Array:
        """Get one kind of probability for all squares.

        Args:
            what: "pit", "wumpus", "gold", "agent" or "safe".
            step: With "agent", a past step, as for `p_agent`.

        Returns:
            A new array with the probability for square (x, y) at [y - 1, x - 1]. Where the size is hidden,
                it covers every board that the rules allow.

        Raises:
            ValueError: If `what` is none of those five words, or if `step` goes with another than "agent" or
                has not been reached.
            BeliefTooLarge: If a list of states would pass its limit on the way from that step.
        """
        present = super().grid(what)
        if step is None:
            return present
        if what != "agent":
            raise ValueError(f'step goes only with "agent": the grid of {what!r} is about the present')
        return self._squares_at(step).reshape(present.shape).copy()

    def _squares_at(self, step: int | None) -> Array:
        """Return the probability of each square after so many actions, given the whole history."""
        step = self._steps if step is None else whole_number("step", step, 0, self._steps)
        if step == self._steps:
            return self.marginals()[AGENT]
        if step not in self._past_squares:
            assert self._before_acting is not None
            history = tuple(zip(self._history[::2], self._history[1::2], strict=True))
            self._past_squares[step] = hindsight.past_squares(
                self._before_acting, history, self._distribution, step
            )
        return self._past_squares[step]

    @property
    def log_likelihood(self) -> float:
        """The natural log of the chance of all the percepts, and of the game going on, given the actions.

        Of two sets of rules, the one with the higher value for the same history explains it better.
        """
        return min(self._log_likelihood, 0.0)  # a certainty may have been rounded up

    @property
    def fp_posterior(self) -> dict[float, float]:
        """The probability of each candidate for fp. If the rules give fp, it is the only candidate."""
        return self._posterior("candidate", self._candidates)

    @property
    def size_posterior(self) -> dict[Size, float]:
        """The probability of each size that the rules allow. There are several only if they hide it."""
        return self._posterior("board", [board.size for board in self._rules.boards])

    def _posterior(self, field: str, values: Sequence[Any]) -> dict[Any, float]:
        """Return the probability of each of these values, of which a part's field holds the index."""
        return dict(zip(values, self.chances_of(field, len(values)).tolist(), strict=True))

    def percept_probabilities(self, action: Action | str) -> dict[Percept, float]:
        """Predict what the agent will sense after an action.

        >>> belief = WumpusBelief.from_squares({(1, 1): Percept()})
        >>> round(belief.percept_probabilities("go_forward")[Percept()], 3)
        0.557

        Args:
            action: The action to consider. The belief does not change.

        Returns:
            The probability of each percept that can follow. What is missing from 1 is the probability that
                the action ends the game, by death, a win or climbing out.

        Raises:
            ValueError: If the rules have no such action.
        """
        chances = self._distribution.percept_chances(int(legal_action(self._rules, action))).tolist()
        return {percept: min(p, 1.0) for percept, p in zip(PERCEPTS, chances, strict=True) if p > 0}

    def expected_reward(self, action: Action | str) -> float:
        """Predict what one action will add to the score.

        Args:
            action: The action to consider. The belief does not change.

        Returns:
            The mean reward of that one step, with the chance of a death or a win counted in.

        Raises:
            ValueError: If the rules have no such action.
        """
        return self._distribution.expected_reward(int(legal_action(self._rules, action)))

    def p_death(self, action: Action | str) -> float:
        """Get the risk of an action.

        Args:
            action: The action to consider. Unless wumpuses move, only GO_FORWARD has a risk.

        Returns:
            The probability that the agent dies in that step, slips included.

        Raises:
            ValueError: If the rules have no such action.
        """
        return float(self._distribution.outcome_chances(int(legal_action(self._rules, action)))[DEATH])

    def ending_probabilities(self, action: Action | str) -> dict[Outcome, float]:
        """Return the probability that an action ends the game by a win, by death and by climbing out."""
        chances = self._distribution.outcome_chances(int(legal_action(self._rules, action))).tolist()
        return {"gold": chances[GOLD], "death": chances[DEATH], "climbed": chances[CLIMBED]}

    # Whole worlds and states

    def sample(self, n: int, rng: Randomness = None) -> list[Draw]:
        """Draw worlds that fit the history, each as often as it is likely.

        Args:
            n: How many to draw.
            rng: A seed or a numpy Generator. With None, each call draws differently.

        Returns:
            `n` independent draws. Each has a `World` as it was at the start, and the agent's place in it now.

        Raises:
            ValueError: If `n` is negative or above 10,000,000. The limit is lower beyond 64 squares.
        """
        generator = np.random.default_rng(seed_from(rng))
        draws = []
        present_states, first_states = self._distribution.sample_with_first(self._n_draws(n), generator)
        for now, first in zip(present_states, first_states, strict=True):
            size = first.size or self._board.size
            things = {"wumpuses": first.things.wumpuses, "golds": first.things.golds}
            world = World(first.pits, None, None, size, first.start, first.heading, **things)
            draws.append(Draw(world, now.square, now.heading, now.wumpus_alive))
        return draws

    def sample_states(self, n: int, rng: Randomness = None) -> list[State]:
        """Draw present states from the belief, such as for a Monte-Carlo planner.

        Args:
            n: How many to draw.
            rng: A seed or a numpy Generator. With None, each call draws differently.

        Returns:
            `n` independent draws, which `Model` can step.

        Raises:
            ValueError: If `n` is negative or above 10,000,000. The limit is lower beyond 64 squares.
        """
        return list(self.sample_batch(n, rng))

    def sample_batch(self, n: int, rng: Randomness = None) -> StateBatch:
        """Draw present states from the belief, as arrays.

        Args:
            n: How many to draw.
            rng: A seed or a numpy Generator. With None, each call draws differently.

        Returns:
            `n` independent draws, which `Model.step_batch` can step.

        Raises:
            ValueError: If `n` is negative or above 10,000,000. The limit is lower beyond 64 squares.
        """
        states = self._distribution.sample(self._n_draws(n), generator_from(rng))
        return StateBatch(self._rules, states.records, states.caves)

    def _n_draws(self, n: int) -> int:
        return whole_number("n", n, 0, MAX_DRAWS * 64 // max(self._board.n_squares, 64))

    def p_state(self, state: State) -> float:
        """Get the probability of one whole state: the textbook's b(s).

        Args:
            state: A state, such as one from `sample_states` or from `Model`.

        Returns:
            The probability that it is the present state. It is 0 if any field contradicts the history,
                `steps`, `bump` and `scream` included.
        """
        return self._distribution.p_state(state)

    def most_probable_state(self) -> State:
        """Find the likeliest present state, by weighing them all.

        Returns:
            A state with the highest `p_state`. There are often many that tie.

        Raises:
            ValueError: If that means weighing over 20,000,000 states for one pose of the agent, or if the
                rules have the setting `apart`.
        """
        return self._distribution.most_probable_state()

    # Information

    def entropy(self) -> float:
        """Measure how much is still unknown about the world as it was at the start.

        >>> round(2 ** WumpusBelief().entropy())  # the standard game's worlds, all equally likely
        25200

        Returns:
            The Shannon entropy of the world, in bits.

        Raises:
            BeliefTooLarge: If there are too many worlds to sum over, or the belief is a particle filter.
            ValueError: If the rules have the setting `apart`, and slip has left the path in doubt.
        """
        return self._distribution.entropy()

    def information_gain(self, action: Action | str) -> float:
        """Measure how much an action is expected to reveal about the world.

        Args:
            action: The action to consider. The belief does not change.

        Returns:
            The expected fall in `entropy`, in bits: the mutual information of the world and what the action
                brings. A death, a win and climbing out count as outcomes, as the percepts do.

        Raises:
            BeliefTooLarge: If there are too many worlds to sum over, or the belief is a particle filter.
            ValueError: If the rules have no such action, or have both slip and the setting `apart`.
        """
        return self._distribution.information_gain(int(legal_action(self._rules, action)))

    # Reasons and views

    def explain(self, square: Square) -> str:
        """Say whether a square is safe, and which percepts show that.

        >>> seen = {(1, 1): Percept(), (2, 1): Percept(breeze=True), (1, 2): Percept(stench=True)}
        >>> WumpusBelief.from_squares(seen).explain((2, 2))
        '(2,2) is safe: no stench on (2,1), no breeze on (1,2).'

        Args:
            square: Its (x, y), counted from (1, 1).

        Returns:
            One sentence for a safe square, and otherwise a line each for pit and wumpus, with a probability
                where it is not certain. The facts listed are enough for the claim, and none of them can go.
                If the search for them runs out of its budget, the sentence says so. Under noise or a
                moving wumpus, and with a prior of known worlds, it lists no facts.

        Raises:
            ValueError: If the square is off the board.
        """
        index = self._index_of(square)
        if not any(Board.of(size).holds(*square) for size, chance in self.size_posterior.items() if chance):
            return f"{square_text(square)} is beyond the wall."
        evidence = None
        if self.is_factored and explanation.COVERAGE.covers(self._rules):
            actions = self._history[::2]
            percepts = self._history[1::2]
            steps = [*self._opening, *map(Step, range(1, self._steps + 1), actions, percepts)]
            evidence = Evidence(self._mixture.initial, self.model, self._board, steps)
        explainer = explanation.Explainer(
            evidence, rule_tables(self._rules, self._candidates), self._board, index
        )
        return "\n".join([*explainer.sentences(self.marginals()), *views.caveats(self)])

    def evidence_of(self, history: Sequence[tuple[Action | None, Percept]]) -> Evidence:
        """Return the facts in any history from this belief's start, even in an impossible one.

        The first percept goes with the action None.
        """
        steps = [
            Step(number, Action.NO_OP if action is None else action, percept_code(percept))
            for number, (action, percept) in enumerate(history)
        ]
        explanation.COVERAGE.check(self._rules)
        return Evidence(self._mixture.initial, self.model, self._board, steps)

    def heat_maps(self) -> str:
        """Show the probabilities as tables. In a notebook, the belief shows them as pictures by itself.

        Returns:
            Text to print, with the percent chance of a pit, a wumpus, a gold and the agent on each square.
        """
        return views.heat_text(self)

    def __str__(self) -> str:
        """Return the textbook's map, with marks such as OK, P? and W! on the squares."""
        return views.textbook_map(self)

    def _repr_svg_(self) -> str:
        return views.heat_svg(self)

    def __repr__(self) -> str:
        caveat = ""
        if self.n_particles:
            caveat = f", approximate, {self.n_particles:,} particles"
        elif self.dropped_mass:
            caveat = f", approximate, {self.dropped_mass:.3g} merged"
        return f"<{type(self).__name__} after {self._steps} steps of {self._rules}{caveat}>"

    # How large and how exact it is

    @property
    def is_exact(self) -> bool:
        """Whether the belief is the true posterior: it has merged nothing, and is no particle filter."""
        return self._distribution.is_exact

    @property
    def n_parts(self) -> int:
        """How many components, states or particles the belief has now."""
        return len(self._distribution.weights)

    @property
    def max_parts(self) -> int:
        """The most parts that the belief may have, unless it must keep more to cover every pose."""
        if isinstance(self._distribution, Mixture | ListedStates):
            return self._distribution.budget.max_parts
        return self.n_parts

    @property
    def n_particles(self) -> int:
        """How many particles the belief has, if it is a particle filter. Otherwise 0."""
        return self.n_parts if isinstance(self._distribution, Particles) else 0

    @property
    def refills(self) -> int:
        """How many times no particle has fitted a percept, so that the belief had to search for new ones."""
        return self._distribution.refills if isinstance(self._distribution, Particles) else 0

    @property
    def dropped_mass(self) -> float:
        """How much probability an approximate mixture has merged. For any other belief it is 0.

        It is 1 less the product of the shares that each update left as they were. That is no bound on the
        error, since later percepts can favour what was merged.
        """
        return self._distribution.merged_mass if isinstance(self._distribution, Mixture) else 0.0

    # The members below serve the planners, and are not part of the public API.

    @property
    def distribution(self) -> Distribution:
        """The distribution over states, to which the belief hands its questions."""
        return self._distribution

    @property
    def is_factored(self) -> bool:
        """Whether the belief is a mixture, and so has `components`, `model`, `budget` and `arrays`."""
        return isinstance(self._distribution, Mixture)

    @property
    def _mixture(self) -> Mixture:
        if not isinstance(self._distribution, Mixture):
            mixture.COVERAGE.check(self._rules)
            raise ValueError("this needs the factored belief, and not particles or a prior of known worlds")
        return self._distribution

    @property
    def components(self) -> Components:
        """The mixture, as a record array with the fields of `belief.factored`. Do not change it."""
        return self._mixture.components

    @property
    def model(self) -> BeliefModel:
        """The rules in the form that kernels take along with `components`."""
        return self._mixture.model

    @property
    def budget(self) -> Budget:
        """How large the mixture may grow, and whether it may then merge components."""
        return self._mixture.budget

    def with_budget_of(self, other: WumpusBelief) -> WumpusBelief:
        """Return a copy that approximates where another belief would, if both are mixtures."""
        limited = self.copy()
        if self.is_factored and other.is_factored:
            limited._distribution = replace(self._mixture, budget=other.budget)
        return limited

    @property
    def fp_candidates(self) -> tuple[float, ...]:
        """The values that fp may have; only one, if the rules give it."""
        return self._candidates

    @property
    def history(self) -> Hashable:
        """A value that is equal for beliefs with the same actions and percepts. It is cheaper than `key`."""
        return self._opening, self._history

    def arrays(self) -> BeliefArrays:
        """Return this belief as a batch of one."""
        return self._mixture.arrays()

    def _index_of(self, square: Square) -> int:
        return self._board.index_of(self._board.checked("a square", square))
