"""The quiz as a task for Inspect, with the prompts and the marking of `wumpus quiz`.

inspect eval experiments/quiz/inspect_task.py --model ollama/llama3.2 -T count=200 -T seed=1
"""

from typing import TYPE_CHECKING, Any

from experiments.quiz.answers import interpret
from experiments.quiz.asking import PLACEHOLDERS, request_for
from experiments.quiz.baselines import is_right
from experiments.quiz.making import make_quiz
from experiments.quiz.questions import Question, read_quiz
from planners.llm.templates import template_text
from wumpus.support.extras import import_extra

if not TYPE_CHECKING:
    import_extra("inspect_ai", "inspect")

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, accuracy, grouped, scorer, stderr


@task
def wumpus_quiz(
    quiz: str | None = None, count: int = 200, seed: int = 1, template: str | None = None
) -> Task:
    """The questions in the file `quiz`, or else fresh ones. Inspect reads paths from this file's folder."""
    questions, text = (
        read_quiz(quiz) if quiz else make_quiz(count, seed),
        template_text(template, PLACEHOLDERS),
    )
    return Task([_sample(question, text) for question in questions], scorer=exact_answer())


def _sample(question: Question, template: str | None) -> Sample:
    system, (turn,), _ = request_for(question, template)
    messages: Any = [ChatMessageSystem(content=system), ChatMessageUser(content=turn)]
    metadata = {name: question[name] for name in ("kind", "difficulty", "answer")}
    return Sample(messages, target=str(question["answer"]), id=question["id"], metadata=metadata)


@scorer(
    metrics=[
        accuracy(),
        stderr(),
        grouped(accuracy(), "kind", all=False),
        grouped(accuracy(), "difficulty", all=False),
    ]
)
def exact_answer() -> Any:
    async def score(state: Any, target: Any) -> Score:
        answer, confidence = interpret(state.metadata, {"reply": state.output.completion})
        if answer is None:
            return Score(value=NOANSWER, explanation="The answer cannot be read.")
        value = CORRECT if is_right(answer, state.metadata["answer"]) else INCORRECT
        return Score(value=value, answer=str(answer), metadata={"confidence": confidence})

    return score
