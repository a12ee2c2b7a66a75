"""An independent check of a proof's steps."""

import re

from belief.logic import KnowledgeBase


def check_proof(proof):
    """Each resolvent is checked against its parents, and each clause against its premise."""

    def literals(number):
        return set(proof[number - 1].sentence.split(" | ")) - {"False"}

    for step in proof:
        assert all(source < step.number for source in step.sources)
        if len(step.sources) == 2:
            (first, second), name = map(literals, step.sources), re.search(r"on (\w+)", step.reason)[1]
            assert (name in first and f"~{name}" in second) or (name in second and f"~{name}" in first)
            assert literals(step.number) == (first | second) - {name, f"~{name}"}
        elif step.sources and "Aux" not in step.sentence:
            premise = proof[step.sources[0] - 1].sentence
            assert KnowledgeBase().ask(f"({premise}) ==> ({step.sentence})")
    assert proof[-1].sentence == "False"
