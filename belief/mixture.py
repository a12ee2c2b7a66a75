"""`WumpusBelief`, the exact belief, as its users see it.

The belief is a mixture of factored components (`belief.factored`). This class keeps that mixture and the
history that led to it, checks its caller's input, and hands each question to the module that answers it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from belief import bayes_filter, entropy, priors, queries, rewards, views
from belief.arrays import BeliefArrays
from belief.base import Belief, ImpossiblePercept, Marginals, game_over
from belief.bitset import unpack
from belief.budget import Budget
from belief.estimation import checked_candidates, checked_fp_prior
from belief.evidence import Evidence, Step
from belief.explanation import Explainer
from belief.factored import Components, canonical_bytes
from belief.model import BeliefModel, belief_model
from belief.states import Draw, StateDistribution
from wumpus import Action, Heading, Percept, Rules, State
from wumpus.board import Size
from wumpus.dynamics import is_out_of_time
from wumpus.rules import checked_rules, legal_action
from wumpus.support.random_streams import Randomness, generator_from, seed_from
from wumpus.terms import PERCEPTS, SCREAM, Square, parse_term, percept_code, square_text
from wumpus.trial_rules import as_told, check_hidden_size


class WumpusBelief(Belief):
    """The exact probability of every world, and of the agent's place in it, given the history so far.

    Pass the first percept to `observe`, and then each action with the percept that followed it to `update`.
    Then ask what a square holds, with `p_pit`, `p_wumpus`, `p_gold` or `p_safe`, or what an action will
    bring, with `p_death` or `percept_probabilities`. What is certain has a probability of exactly 0 or 1.
    `print(belief)` draws the textbook's map, and `explain` gives the reasons.

    >>> belief = WumpusBelief()
    >>> belief.observe(Percept())
    >>> belief.update(Action.GO_FORWARD, Percept(breeze=True))
    >>> belief.p_safe((1, 2)), round(belief.p_pit((2, 2)), 3)
    (1.0, 0.522)

    The belief is a weighted mixture. Each of its components, or parts, supposes a path that the agent may
    have taken, and holds what the percepts then imply. Without slip there is usually just one. Under slip on
    a large board their number can grow fast, and `max_parts` limits it.

    Args:
        rules: The game; by default the standard one. With `Rules(fp=None)` the belief also infers how often
            moves slip, and where the rules hide the size, it infers that too.
        fp_candidates: The values that an unknown fp may have; by default 1, 0.8 and 1/3.
        max_parts: The most components that the belief may have. The default is 2,000,000, and fewer on
            boards of over 64 squares.
        approximate: What an update does past `max_parts`. If True it keeps the heaviest components, and
            otherwise it raises `BeliefTooLarge`.
        fp_prior: A positive weight for each of `fp_candidates`. By default they are equally likely.

    Raises:
        BeliefTooLarge: If the prior alone has too many components.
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
        approximate: bool = False,
        fp_prior: Sequence[float] | None = None,
    ) -> None:
        rules = checked_rules(rules)
        check_hidden_size(rules)
        self._rules = as_told(rules)
        self._board = self._rules.bounding_board
        self._candidates = checked_candidates(self._rules, fp_candidates)
        self._model = belief_model(self._rules, self._candidates)
        self._budget = Budget.of(self._model, max_parts, approximate)

        poses = priors.starting_poses(self._model)
        self._budget.check_prior(self._model, len(poses))
        # `explain` replays the history from the initial components, which have sensed nothing.
        self._initial = priors.initial_components(self._model, poses, self._rules.boards.values())
        self._components = priors.about_to_sense(self._initial, self._model)
        if fp_prior is not None:
            weights = checked_fp_prior(fp_prior, len(self._candidates))
            for components in self._initial, self._components:
                components["weight"] *= weights[components["candidate"]]
                components["weight"] /= components["weight"].sum()

        self._opening: tuple[Step, ...] = ()  # what was sensed before the first action
        self._history = b""  # the codes of an action and a percept for each step
        self._steps = 0
        self._keeps_score = self._rules.least_score is not None  # only then does the score bear on the future
        self._score = 0
        self._dropped = 0.0
        self._marginals: Marginals | None = None  # worked out on first use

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
            ValueError: If a square is off the board, or a percept has a scream, which needs its shot.
            TypeError: If `percepts` is not a dict.
        """
        belief = cls(rules)
        if not isinstance(percepts, Mapping):
            raise TypeError(f"from_squares takes a dict such as {{(1, 1): Percept()}}, not {percepts!r}")
        if percepts:
            belief._visit(percepts, parse_term(Heading, heading))
        return belief

    def _visit(self, percepts: Mapping[Square, Percept], heading: Heading) -> None:
        """Condition a new belief on the percepts of some squares, and put the agent on the last."""
        self._opening = tuple(
            Step(0, Action.NO_OP, percept_code(percept), self._index_of(square), heading)
            for square, percept in percepts.items()
        )
        if self._rules.random_start:
            start = self._opening[0].square, heading
            self._initial = priors.initial_components(self._model, [start], self._rules.boards.values())
        components = self._initial
        for square, step in zip(percepts, self._opening, strict=True):
            if step.percept & SCREAM:
                raise ValueError(
                    f"the scream on {square} needs its shot: give that to update(action, percept)"
                )
            components = priors.having_visited(components, self._model, (step.square, heading), step.percept)
            if not len(components):
                raise ImpossiblePercept(
                    f"{PERCEPTS[step.percept]} on {square} fits no world, given the squares before it"
                )
        self._components = components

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
        self._filter(self._components, Action.NO_OP, code, step=0)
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
        self._advance(self._components, action, percept)

    def recover(self, action: Action | str, percept: Percept) -> None:
        """Take a step that `update` refused because an approximate belief had dropped the true world.

        The belief first forgets the map and the agent's square. It keeps the arrows, the kills, the gold in
        hand and the likeliest start, and `dropped_mass` becomes 1.

        Args:
            action: The action that `update` was given.
            percept: The percept that `update` refused.

        Raises:
            ImpossiblePercept: If the percept is impossible even then, such as a scream with no shot.
            ValueError: If the belief was not made with `approximate=True`, the rules have no such action, or
                no step is left.
        """
        if not self._budget.approximate:
            raise ValueError("recover forgets evidence, so it needs WumpusBelief(rules, approximate=True)")
        self._advance(priors.lost(self._components, self._model), action, percept)
        self._dropped = 1.0

    def update_or_recover(self, action: Action | str, percept: Percept) -> None:
        """Call `update`; or `recover`, if the percept is impossible and the belief has dropped components."""
        try:
            self.update(action, percept)
        except ImpossiblePercept:
            if not self._dropped:
                raise
            self.recover(action, percept)

    def _advance(self, components: Components, action: Action | str, percept: Percept) -> None:
        """Take one step from these components, and record it."""
        if not self.steps_left:
            raise game_over(self._rules, self._steps)
        action = legal_action(self._rules, action)
        code = percept_code(percept)
        before = self._components
        self._filter(components, action, code, self._steps + 1)
        if self._keeps_score:
            self._score += rewards.reward_before(before[0], self._model, int(action), code)
        self._history += bytes((action, code))

    def _filter(self, components: Components, action: Action, code: int, step: int) -> None:
        """Make the belief what the filter gives for these components, or raise and change nothing."""
        after, likelihood = bayes_filter.update(components, self._model, int(action), code)
        if likelihood == 0:
            raise self._impossible(action, code, step)
        self._components, dropped = self._budget.fit(after, step)
        self._dropped += (1 - self._dropped) * dropped
        self._steps = step
        self._marginals = None

    def _impossible(self, action: Action, code: int, step: int) -> ImpossiblePercept:
        when = f"after {action.name}" if step else "at the start"
        if self._dropped:
            worlds = "that the approximation kept; see recover"
        else:
            worlds = "that fits the rules and the history"
        return ImpossiblePercept(
            f"step {step}: unless the game has ended, {PERCEPTS[code]} cannot come {when} "
            f"in any world {worlds}"
        )

    # Other beliefs from this one

    def copy(self) -> WumpusBelief:
        """Copy the belief. It costs next to nothing, because updates replace arrays and never edit them.

        Returns:
            An equal belief, which can be updated without changing this one.
        """
        duplicate = object.__new__(type(self))
        duplicate.__dict__.update(self.__dict__)
        return duplicate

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
        candidate = self._candidates.index(fp)
        given = self.copy()
        given._components = self.arrays().given_candidate(candidate, fp).components
        given._initial = self._initial[self._initial["candidate"] == candidate]
        given._marginals = None
        if self._rules.fp != fp:
            given._rules = replace(self._rules, fp=fp)
        return given

    def key(self) -> Hashable:
        """Identify the belief, so that a search can cache its value.

        Returns:
            A hashable value that is equal for beliefs with the same knowledge and steps left, whatever
                history led to them.
        """
        return self._rules, self._candidates, self._steps, self._score, canonical_bytes(self._components)

    # What the agent knows of itself

    @property
    def rules(self) -> Rules:
        """The rules as the agent was told them: without an fp or a size that is hidden from it."""
        return self._rules

    @property
    def steps_left(self) -> int:
        """How many more actions the rules allow: 0 at the step limit, or below the least score."""
        if self._steps and is_out_of_time(self._model.rules, self._steps, self._score):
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
        headings = self._components["heading"]
        return Heading(headings[0]) if (headings == headings[0]).all() else None

    @property
    def has_arrow(self) -> bool:
        """Whether the agent has an arrow left."""
        return bool(self._components["arrows"][0])

    @property
    def has_gold(self) -> bool:
        """Whether the agent carries a gold, which then lies on no square."""
        return self.golds_held > 0

    @property
    def golds_held(self) -> int:
        """How many golds the agent carries."""
        return int(self._components["golds_held"][0])

    @property
    def wumpus_alive(self) -> bool:
        """Whether a wumpus may be alive: False once the rules' number of them has been heard to scream."""
        return bool(self._components["wumpus_alive"][0])

    # Probabilities

    def marginals(self) -> Marginals:
        """Get the five grids of probabilities at once.

        Returns:
            An array with a row each for pit, wumpus, gold, agent and safe, and a column for each square,
                counted row by row from (1, 1). The belief keeps it, so do not change it.
        """
        if self._marginals is None:
            self._marginals = queries.marginals_of(self._components, self._model)
        return self._marginals

    @property
    def fp_posterior(self) -> dict[float, float]:
        """The probability of each candidate for fp. If the rules give fp, it is the only candidate."""
        return self._posterior("candidate", self._candidates)

    @property
    def size_posterior(self) -> dict[Size, float]:
        """The probability of each size that the rules allow. There are several only if they hide it."""
        return self._posterior("board", [board.size for board in self._rules.boards])

    def _posterior(self, field: str, values: Sequence[Any]) -> dict[Any, float]:
        """Return the probability of each of these values, of which a component's field holds the index."""
        weights = np.bincount(self._components[field], self._components["weight"], len(values))
        return dict(zip(values, (weights / weights.sum()).tolist(), strict=True))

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
        chances = self._percept_chances(legal_action(self._rules, action)).tolist()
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
        action = legal_action(self._rules, action)
        chances = self._percept_chances(action)
        return rewards.expected_reward(self._components[0], self._model, int(action), chances)

    def _percept_chances(self, action: Action) -> bayes_filter.PerceptChances:
        chances = np.empty(len(PERCEPTS))
        bayes_filter.fill_percept_chances(self._components, self._model, int(action), chances)
        return chances

    def p_death(self, action: Action | str) -> float:
        """Get the risk of an action.

        Args:
            action: The action to consider. Only GO_FORWARD has a risk.

        Returns:
            The probability that it takes the agent into a pit or to a live wumpus, slips included.

        Raises:
            ValueError: If the rules have no such action.
        """
        if legal_action(self._rules, action) != Action.GO_FORWARD:
            return 0.0
        return queries.risk_of_moving(self._components, self._model)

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
        return self._states().draw_worlds(n, np.random.default_rng(seed_from(rng)))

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
        return self._states().draw_states(n, generator_from(rng))

    def p_state(self, state: State) -> float:
        """Get the probability of one whole state: the textbook's b(s).

        Args:
            state: A state, such as one from `sample_states` or from `Model`.

        Returns:
            The probability that it is the present state. It is 0 if any field contradicts the history,
                `steps`, `bump` and `scream` included.
        """
        return self._states().probability(state)

    def most_probable_state(self) -> State:
        """Find the likeliest present state, by weighing them all.

        Returns:
            A state with the highest `p_state`. There are often many that tie.

        Raises:
            ValueError: If that means weighing over 20,000,000 states for one pose of the agent, or if the
                rules have the setting `apart`.
        """
        return self._states().most_probable()

    def _states(self) -> StateDistribution:
        percept = self.last_percept or Percept()
        return StateDistribution(
            self._components,
            self._model,
            self._rules,
            arrows=int(self._components["arrows"][0]),
            bump=percept.bump,
            scream=percept.scream,
            steps=self._steps,
            outcome=None if self.steps_left else "timeout",
            score=self._score,
        )

    # Information

    def entropy(self) -> float:
        """Measure how much is still unknown about the world as it was at the start.

        >>> round(2 ** WumpusBelief().entropy())  # the standard game's worlds, all equally likely
        25200

        Returns:
            The Shannon entropy of the world, in bits.

        Raises:
            BeliefTooLarge: If under slip there are too many worlds to sum over.
            ValueError: If the rules have the setting `apart`, and slip has left the path in doubt.
        """
        return entropy.entropy(self._components, self._model)

    def information_gain(self, action: Action | str) -> float:
        """Measure how much an action is expected to reveal about the world.

        Args:
            action: The action to consider. The belief does not change.

        Returns:
            The expected fall in `entropy`, in bits: the mutual information of the world and what the action
                brings. A death, a win and climbing out count as outcomes, as the percepts do.

        Raises:
            BeliefTooLarge: If under slip there are too many worlds to sum over.
            ValueError: If the rules have no such action, or have both slip and the setting `apart`.
        """
        return entropy.information_gain(self._components, self._model, int(legal_action(self._rules, action)))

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
                If the search for them runs out of its budget, the sentence says so.

        Raises:
            ValueError: If the square is off the board.
        """
        index = self._index_of(square)
        possible_boards = unpack(self._model.inside[self._components["board"]], self._board.n_squares)
        if not possible_boards[:, index].any():
            return f"{square_text(square)} is beyond the wall."
        actions = self._history[::2]
        percepts = self._history[1::2]
        steps = [*self._opening, *map(Step, range(1, self._steps + 1), actions, percepts)]
        evidence = Evidence(self._initial, self._model, self._board, steps)
        sentences = Explainer(evidence, self._model, self._board, index).sentences(self.marginals())
        return "\n".join([*sentences, *views.caveats(self)])

    def evidence_of(self, history: Sequence[tuple[Action | None, Percept]]) -> Evidence:
        """Return the facts in any history from this belief's start, even in an impossible one.

        The first percept goes with the action None.
        """
        steps = [
            Step(number, Action.NO_OP if action is None else action, percept_code(percept))
            for number, (action, percept) in enumerate(history)
        ]
        return Evidence(self._initial, self._model, self._board, steps)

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
        caveat = f", approximate, {self._dropped:.3g} dropped" if self._dropped else ""
        return f"<WumpusBelief after {self._steps} steps of {self._rules}{caveat}>"

    # The mixture itself

    @property
    def n_parts(self) -> int:
        """How many components the mixture has now."""
        return len(self._components)

    @property
    def max_parts(self) -> int:
        """The most components that the mixture may have after an update."""
        return self._budget.max_parts

    @property
    def dropped_mass(self) -> float:
        """How much probability an approximate belief has dropped. It is 0 while the belief is exact.

        It is 1 less the product of the shares that each update kept. That is no bound on the error, since
        later percepts can favour what was dropped.
        """
        return self._dropped

    # The members below serve the planners, and are not part of the public API.

    @property
    def components(self) -> Components:
        """The mixture, as a record array with the fields of `belief.factored`. Do not change it."""
        return self._components

    @property
    def model(self) -> BeliefModel:
        """The rules in the form that kernels take along with `components`."""
        return self._model

    @property
    def budget(self) -> Budget:
        """How large the mixture may grow, and whether it may then drop components."""
        return self._budget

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
        offsets = np.array([0, len(self._components)])
        return BeliefArrays(
            self._components, offsets, self.steps_left, self._rules.fp, np.array([self._score])
        )

    def _index_of(self, square: Square) -> int:
        return self._board.index_of(self._board.checked("a square", square))
