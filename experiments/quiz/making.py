"""Making a quiz from a seed.

Questions come in sets that end on the same percept and have each answer once. So within a set, neither a
constant answer nor any function of the last percept can beat chance.
"""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Iterator
from itertools import cycle, islice

import numpy as np

from belief import WumpusBelief
from experiments.quiz.histories import history_in_words, random_history
from experiments.quiz.kinds import KINDS, Draft
from experiments.quiz.questions import FPS, MAX_QUESTIONS, QUIZ_VERSION, Question, difficulty_of
from experiments.results.histories import history_record
from experiments.runner.seeds import checked_seed
from planners.agents.language.rules_in_words import rules_in_words
from wumpus import Rules
from wumpus.rules import checked_rules, refuse_settings
from wumpus.support.checks import whole_number
from wumpus.support.progress import LoggedProgress, Progress

_MAX_HISTORIES = 20_000  # for one set
_FINE_PRINT = (
    "Within these limits, the things are placed independently, "
    "with every arrangement of the same number equally likely. "
    "A move into a wall leaves you where you are."
)


def make_quiz(
    count: int = 200,
    seed: int | None = None,
    rules: Rules | None = None,
    kinds: Iterable[str] | None = None,
    *,
    progress: Progress | None = None,
) -> list[Question]:
    """Questions in a shuffled order, with an equal share of each kind. See docs/researcher/quiz.md.

    Each kind sets its own fp. The `rules` must tell the size and the start.
    """
    count, seed, rules = (
        whole_number("count", count, 1, MAX_QUESTIONS),
        checked_seed(seed),
        checked_rules(rules),
    )
    refuse_settings(rules, ["hide_size", "random_start"], "the quiz")
    chosen = list(dict.fromkeys([kinds] if isinstance(kinds, str) else KINDS if kinds is None else kinds))
    if unknown := [kind for kind in chosen or [""] if kind not in KINDS]:
        raise ValueError(f"there is no kind of question {unknown[0]!r}; choose from {', '.join(KINDS)}")
    questions, progress = list[Question](), progress or LoggedProgress()
    for i, kind in enumerate(chosen):
        rng = np.random.default_rng([seed, list(KINDS).index(kind)])
        for question in islice(_questions(kind, rules, rng), len(range(i, count, len(chosen)))):
            questions.append(question | {"seed": seed})
            progress("Making questions", len(questions), count)
    return [questions[i] for i in np.random.default_rng(seed).permutation(count)]


def _questions(kind: str, rules: Rules, rng: np.random.Generator) -> Iterator[Question]:
    priors = {
        fp: WumpusBelief(rules.replace(fp=fp), FPS.values() if fp is None else None) for fp in KINDS[kind].fps
    }
    sets = {fp: _balanced_sets(kind, prior, rng) for fp, prior in priors.items()}
    for fp in cycle(KINDS[kind].fps):
        drafts = next(sets[fp])
        choices = sorted({str(each.answer) for each in drafts}) if isinstance(drafts[0].answer, str) else None
        yield from (_question(kind, drafts[i], choices, priors[fp]) for i in rng.permutation(len(drafts)))


def _balanced_sets(kind: str, prior: WumpusBelief, rng: np.random.Generator) -> Iterator[list[Draft]]:
    incomplete: dict[Hashable, dict[Hashable, Draft]] = {}
    seen, n_tried = set(), 0
    while (n_tried := n_tried + 1) <= _MAX_HISTORIES:
        draft = KINDS[kind].draft(random_history(prior, rng), rng)
        if (
            draft is None
            or (identity := hash((tuple(draft.steps[1:]), draft.steps[0][1], draft.question))) in seen
        ):
            continue
        drafts = incomplete.setdefault(key := (draft.steps[-1][1], draft.alike_in), {})
        if drafts.setdefault(draft.answer_class, draft) is draft:
            seen.add(identity)
        if len(drafts) == KINDS[kind].n_classes:
            yield list(incomplete.pop(key).values())
            n_tried = 0
    raise ValueError(
        f"these rules give too few different questions of the kind {kind!r}; leave it out, or ask for fewer"
    )


def _question(kind: str, draft: Draft, choices: list[str] | None, prior: WumpusBelief) -> Question:
    form = f"Answer with one of: {', '.join(choices)}." if choices else "Answer with a number from 0 to 1."
    paragraphs = (
        f"{rules_in_words(prior.rules)}\n{_FINE_PRINT}",
        history_in_words(draft.steps),
        f"{draft.question} {form}",
    )
    prompt, n_facts = "\n\n".join(paragraphs), _n_facts_needed(draft, prior)
    return {
        "quiz_version": QUIZ_VERSION,
        "id": f"{kind}-{hashlib.sha256(prompt.encode()).hexdigest()[:12]}",
        "kind": kind,
        "prompt": prompt,
        "answer": draft.answer,
        "choices": choices,
        "chance": 1 / KINDS[kind].n_classes,
        "facts": n_facts,
        "difficulty": difficulty_of(n_facts),
        "history": history_record(draft.steps),
        "rules": prior.rules.to_dict(),
        **{name: list(value) if isinstance(value, tuple) else value for name, value in draft.details.items()},
    }


def _n_facts_needed(draft: Draft, prior: WumpusBelief) -> int:
    """The size of a set of facts that fixes what the answer rests on, and from which none can go."""
    evidence, measure = prior.evidence_of(draft.steps), draft.rests_on
    if measure is None:
        reduced = evidence.reduce(evidence.facts, lambda _: False, forced=True, if_impossible=True)
    else:
        whole = measure(evidence.mixture_given(evidence.facts)[0])
        reduced = evidence.reduce(
            evidence.facts, lambda parts: np.allclose(measure(parts), whole, 0, 1e-9), forced=False
        )
    return len(reduced[0] if reduced else evidence.facts)
