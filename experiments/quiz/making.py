"""Making a quiz from a seed.

Questions come in sets that end on the same percept and have each answer once. So within a set, neither a
constant answer nor any function of the last percept can beat chance. Random histories are drawn and sorted
into unfinished sets, and a set goes into the quiz when it is complete.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import cycle, islice

import numpy as np

from belief import WumpusBelief
from belief.factored import Components
from experiments.decisions.replay import history_record
from experiments.quiz.histories import history_in_words, random_history
from experiments.quiz.kinds import KINDS, Draft
from experiments.quiz.questions import FPS, MAX_QUESTIONS, QUIZ_VERSION, Question, difficulty_of
from experiments.runner.seeds import checked_seed
from planners.agents.language.rules_in_words import rules_in_words
from wumpus import Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.rules import checked_rules
from wumpus.support.checks import whole_number
from wumpus.support.progress import LoggedProgress, Progress

COVERAGE = Coverage("the quiz", BASIC_SETTINGS - {"hide_size", "random_start"} | {"walls"})

_MAX_HISTORIES = 20_000  # that are drawn for one set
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
    """Make a quiz with an equal share of each kind of question.

    Args:
        count: The number of questions, up to 100,000.
        seed: Decides the whole quiz. It is drawn if not given, and each question records it.
        rules: The game, by default the standard one. It must tell its size and its start, and have no
            noise and no wumpus that moves. Each kind of question sets its own fp.
        kinds: Any of "safe", "probability", "location", "fp", "possible" and "action"; by default all.
        progress: Called with a label, the questions made so far and their total.

    Returns:
        The questions in a shuffled order. Each is a dict with an `id`, a `kind`, a `prompt`, the exact
        `answer` and a `difficulty`, among other fields.

    Raises:
        ValueError: A kind is unknown, or cannot be asked often enough under these rules.
    """
    count = whole_number("count", count, 1, MAX_QUESTIONS)
    seed = checked_seed(seed)
    rules = checked_rules(rules)
    COVERAGE.check(rules)
    chosen = _checked_kinds(kinds)
    progress = progress or LoggedProgress()

    questions: list[Question] = []
    for i, kind in enumerate(chosen):
        n_of_kind = len(range(i, count, len(chosen)))
        rng = np.random.default_rng([seed, list(KINDS).index(kind)])  # the same, whichever others are chosen
        for question in islice(_questions(kind, rules, rng), n_of_kind):
            questions.append(question | {"seed": seed})
            progress("Making questions", len(questions), count)
    return [questions[i] for i in np.random.default_rng(seed).permutation(count)]


def _checked_kinds(kinds: Iterable[str] | None) -> list[str]:
    if kinds is None:
        return list(KINDS)
    chosen = [kinds] if isinstance(kinds, str) else list(dict.fromkeys(kinds))
    if not chosen:
        raise ValueError(f"a quiz needs a kind of question; choose from {', '.join(KINDS)}")
    for kind in chosen:
        if kind not in KINDS:
            raise ValueError(f"there is no kind of question {kind!r}; choose from {', '.join(KINDS)}")
    return chosen


def _questions(kind: str, rules: Rules, rng: np.random.Generator) -> Iterator[Question]:
    """Yield questions of one kind for ever, set by set."""
    priors = {}
    for fp in KINDS[kind].fps:
        candidates = FPS.values() if fp is None else None
        priors[fp] = WumpusBelief(rules.replace(fp=fp), candidates)
    sets = {fp: _balanced_sets(kind, prior, rng) for fp, prior in priors.items()}
    for fp in cycle(KINDS[kind].fps):
        drafts = next(sets[fp])
        choices = None
        if isinstance(drafts[0].answer, str):
            choices = sorted({str(draft.answer) for draft in drafts})
        for i in rng.permutation(len(drafts)):
            yield _question(kind, drafts[i], choices, priors[fp])


def _balanced_sets(kind: str, prior: WumpusBelief, rng: np.random.Generator) -> Iterator[list[Draft]]:
    """Yield sets with one draft for each class of answer. No draft is used twice."""
    unfinished: dict[Hashable, dict[Hashable, Draft]] = defaultdict(dict)
    used = set()
    n_tried = 0
    while n_tried < _MAX_HISTORIES:
        n_tried += 1
        draft = KINDS[kind].draft(random_history(prior, rng), rng)
        if draft is None:
            continue
        _, last_percept = draft.steps[-1]
        drafts = unfinished[last_percept, draft.subject]
        identity = (tuple(draft.steps), draft.question)
        if identity in used or draft.answer_class in drafts:
            continue
        used.add(identity)
        drafts[draft.answer_class] = draft
        if len(drafts) == KINDS[kind].n_classes:
            yield list(drafts.values())
            drafts.clear()
            n_tried = 0
    raise ValueError(
        f"these rules give too few different questions of the kind {kind!r}; leave it out, or ask for fewer"
    )


def _question(kind: str, draft: Draft, choices: list[str] | None, prior: WumpusBelief) -> Question:
    """Return a draft as a whole question. Its prompt has three paragraphs: rules, history and question."""
    form = f"Answer with one of: {', '.join(choices)}." if choices else "Answer with a number from 0 to 1."
    rules_paragraph = f"{rules_in_words(prior.rules)}\n{_FINE_PRINT}"
    prompt = "\n\n".join([rules_paragraph, history_in_words(draft.steps), f"{draft.question} {form}"])
    n_facts = _n_facts_needed(draft, prior)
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
        **draft.details,
    }


def _n_facts_needed(draft: Draft, prior: WumpusBelief) -> int:
    """Return the size of a minimal set of the history's facts that settles the draft's query."""
    evidence = prior.evidence_of(draft.steps)
    query = draft.query
    if query is None:
        reduced = evidence.reduce(evidence.facts, lambda _: False, forced=True, if_impossible=True)
    else:
        given_all = query(evidence.mixture_given(evidence.facts)[0])

        def is_unchanged(components: Components) -> bool:
            return np.allclose(query(components), given_all, rtol=0, atol=1e-9)

        reduced = evidence.reduce(evidence.facts, is_unchanged, forced=False)
    return len(reduced[0] if reduced else evidence.facts)
