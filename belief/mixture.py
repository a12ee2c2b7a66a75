"""The factored belief: a mixture of components, as a `Distribution`.

This class holds the components (`belief.factored`) and the little that they all share, such as the number of
steps, and hands each question to the module that answers it.

The filter's kernels know only true percepts. Under sensor noise each true percept that could have been
reported so is followed in turn, and weighted by the sensor model. So each component still assumes one true
percept for each square.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from belief import bayes_filter, entropy, priors, queries, rewards
from belief.arrays import BeliefArrays
from belief.base import BeliefTooLarge, Marginals
from belief.bitset import unpack
from belief.budget import Budget
from belief.distribution import BEFORE_ACTING, Distribution, Fingerprint, PerceptChances, Sensed
from belief.factored import Components, component_dtype, fingerprint, joined, merge_equal
from belief.model import BeliefModel, belief_model
from belief.states import StateDistribution, have_forgotten
from wumpus import Rules, State, StateBatch
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dynamics import CLIMB, GO_FORWARD, GRAB, NO_OP, SHOOT, is_out_of_time, wumpus_smells
from wumpus.jit.kernels import Array
from wumpus.setting_checks import USUAL_NOISY_SENSES
from wumpus.terms import BUMP, DEATH, OUTCOMES, PERCEPTS, SCREAM


def _is_sure_of_itself(rules: Rules) -> bool:
    """Whether noise spares the senses that tell of golds, kills and the score, which components share."""
    return all(sense in USUAL_NOISY_SENSES for sense, noise in rules.noise_by_sense.items() if noise)


COVERAGE = Coverage(
    "the factored belief", BASIC_SETTINGS | {"walls"}, limits={"sensor_noise": _is_sure_of_itself}
)


@dataclass(slots=True)
class Mixture:
    """A mixture of factored components. `Distribution` describes the methods. Do not change its fields."""

    rules: Rules
    model: BeliefModel
    budget: Budget
    initial: Components  # they have sensed nothing; `explain` replays the history from them
    components: Components
    steps: int = 0
    score: int = 0  # kept only under a least score, where it bears on the future
    event: int = 0  # the last percept's BUMP or SCREAM
    merged_mass: float = 0.0  # 1 less the product of the shares that each update has left unmerged

    @classmethod
    def prior(
        cls,
        rules: Rules,
        fps: tuple[float, ...],
        fp_weights: Array | None,
        max_parts: int | None,
        approximate: bool,
    ) -> Mixture:
        """Return the mixture before the first percept. `fp_weights` are those of the candidates `fps`."""
        model = belief_model(rules, fps)
        budget = Budget.of(component_dtype(model.only.dtype).itemsize, max_parts, approximate)
        poses = priors.starting_poses(model)
        budget.check_prior(model, len(poses))
        initial = priors.initial_components(model, poses, rules.boards.values())
        components = priors.about_to_sense(initial, model)
        if fp_weights is not None:
            for unweighted in initial, components:
                unweighted["weight"] *= fp_weights[unweighted["candidate"]]
                unweighted["weight"] /= unweighted["weight"].sum()
        return cls(rules, model, budget, initial, components)

    @property
    def is_exact(self) -> bool:
        return not self.merged_mass

    @property
    def is_over(self) -> bool:
        return self.steps > 0 and is_out_of_time(self.model.rules, self.steps, self.score)

    @property
    def weights(self) -> Array:
        return self.components["weight"]

    def field(self, name: str) -> Array:
        return self.components[name]

    def arrays(self) -> BeliefArrays:
        """Return this mixture as a batch of one."""
        offsets = np.array([0, len(self.components)])
        steps_left = 0 if self.is_over else self.rules.max_steps - self.steps
        return BeliefArrays(self.components, offsets, steps_left, self.rules.fp, np.array([self.score]))

    # The filter

    def after(self, action: int, percept: int) -> tuple[Mixture | None, float]:
        played = NO_OP if action == BEFORE_ACTING else action
        if self.model.rules.is_noisy:
            true_successors = bayes_filter.successors(self.components, self.model, played)
            components, likelihood = self._reported_as(percept, true_successors)
        else:
            components, likelihood = bayes_filter.update(self.components, self.model, played, percept)
        if likelihood == 0:
            return None, 0.0
        return self._followed_by(components, action, percept), likelihood

    def successors(self, action: int) -> list[tuple[int, float, Distribution, float]]:
        return [
            (percept, chance, self._followed_by(components, action, percept), chance)
            for percept, chance, components in self._reported_successors(action)
        ]

    def _reported_successors(self, action: int) -> Sequence[bayes_filter.Successor]:
        """Return each percept that the sensors may report after an action, its chance, and the components."""
        true_successors = bayes_filter.successors(self.components, self.model, action)
        if not self.model.rules.is_noisy:
            return true_successors
        reported = []
        for percept in range(len(PERCEPTS)):
            components, chance = self._reported_as(percept, true_successors)
            if chance:
                reported.append((percept, chance, components))
        return reported

    def _reported_as(
        self, percept: int, true_successors: Sequence[bayes_filter.Successor]
    ) -> tuple[Components, float]:
        """Return the components given what noisy sensors report, and the probability of that report."""
        cases = []
        scales = []
        for true_percept, chance, components in true_successors:
            p_report = self.model.rules.report_chances[true_percept, percept]
            if p_report:
                cases.append(components)
                scales.append(chance * p_report)
        if not cases:
            return self.components[:0], 0.0
        likelihood = float(sum(scales))
        components = joined(cases)
        components["weight"] *= np.repeat(scales, [len(case) for case in cases]) / likelihood
        return components[: merge_equal(components)], likelihood

    def _followed_by(self, components: Components, action: int, percept: int) -> Mixture:
        """Return the mixture with these components, which the filter gave for a step, within the budget."""
        steps = self.steps
        score = self.score
        if action != BEFORE_ACTING:
            steps += 1
            if self.rules.least_score is not None:
                score += rewards.reward_before(self.components[0], self.model, action, percept)
        kept, merged = self.budget.fit(components, self.model, steps)
        merged_mass = min(self.merged_mass + (1 - self.merged_mass) * merged, 1.0)
        event = percept & (BUMP | SCREAM)
        return Mixture(
            self.rules, self.model, self.budget, self.initial, kept, steps, score, event, merged_mass
        )

    def given_candidate(self, candidate: int) -> Mixture:
        fp = float(self.model.rules.slip_chances[candidate, 0])
        return replace(
            self,
            rules=self.rules.replace(fp=fp),
            initial=self.initial[self.initial["candidate"] == candidate],
            components=self.arrays().given_candidate(candidate, fp).components,
        )

    # Questions

    def fingerprint(self) -> Fingerprint:
        return fingerprint(self.components, self.score)

    def marginals(self) -> Marginals:
        return queries.marginals_of(self.components, self.model)

    def sensed(self) -> Sensed:
        components = self.components
        rules = self.model.rules
        n_squares = len(self.model.only)

        # These have a flag at [component, square].
        visited = unpack(components["visited"], n_squares)
        breezy = unpack(components["breezy"], n_squares)
        smelling: Array = np.zeros_like(visited)
        if wumpus_smells(rules, components["wumpus_alive"][0]):
            smelling |= unpack(components["wumpus"], n_squares)
        if wumpus_smells(rules, False):
            smelling |= unpack(components["dead"], n_squares)
        smelly = visited & (smelling @ unpack(self.model.neighbours, n_squares).astype(np.float32) > 0)
        if rules.stench_on_wumpus_square:
            smelly |= visited & smelling
        certain = [np.all(flags, axis=0) for flags in (visited, breezy, smelly)]
        possible = [np.any(flags, axis=0) for flags in (breezy, smelly)]
        return Sensed._make([*certain, *possible])

    def percept_chances(self, action: int) -> PerceptChances:
        chances = np.empty(len(PERCEPTS))
        bayes_filter.fill_percept_chances(self.components, self.model, action, chances)
        if self.model.rules.is_noisy:
            return chances @ self.model.rules.report_chances
        return chances

    def expected_reward(self, action: int) -> float:
        return rewards.expected_reward(self.components[0], self.model, action, self.percept_chances(action))

    def outcome_chances(self, action: int) -> Array:
        chances = np.zeros(len(OUTCOMES))
        if action == GO_FORWARD:
            chances[DEATH] = queries.risk_of_moving(self.components, self.model)
        elif action in (GRAB, SHOOT, CLIMB):
            ending = rewards.ending_of(self.components[0], action)
            chances[ending] = rewards.ending_chance(self.percept_chances(action))
        return chances

    def sample(self, n: int, rng: np.random.Generator) -> StateBatch:
        return self._states().sample(n, rng)[0]

    def sample_with_first(self, n: int, rng: np.random.Generator) -> tuple[StateBatch, StateBatch]:
        return self._states().sample(n, rng)

    def p_state(self, state: State) -> float:
        return self._states().probability(state)

    def most_probable_state(self) -> State:
        return self._states().most_probable()

    def _states(self) -> StateDistribution:
        return StateDistribution(
            self.components,
            self.model,
            self.rules,
            arrows=int(self.components["arrows"][0]),
            bump=self.event == BUMP,
            scream=self.event == SCREAM,
            steps=self.steps,
            outcome="timeout" if self.is_over else None,
            score=self.score,
        )

    def entropy(self) -> float:
        self._check_whole_worlds("entropy")
        return entropy.entropy(self.components, self.model)

    def information_gain(self, action: int) -> float:
        self._check_whole_worlds("information_gain")
        return entropy.information_gain(self.components, self.model, self._reported_successors(action))

    def _check_whole_worlds(self, question: str) -> None:
        """Refuse a question about the world as it was at the start, if merging has forgotten some of that."""
        if not self.is_exact and have_forgotten(self.components, self.model).any():
            raise BeliefTooLarge(
                f"{question} needs to know where everything began, which this approximate belief has "
                "forgotten; raise max_parts"
            )
