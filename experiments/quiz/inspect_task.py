"""The quiz as a task for Inspect, with the prompts and the marking of `wumpus quiz`.

inspect eval experiments/quiz/inspect_task.py --model ollama/llama3.2 -T count=200 -T seed=1
"""

from typing import TYPE_CHECKING, Any

from experiments.quiz.answers import interpret
from experiments.quiz.asking import PLACEHOLDERS, request_for
from experiments.quiz.making import make_quiz
from experiments.quiz.questions import Question, is_right, read_quiz
from planners.llm.exchange import Reply
from planners.llm.prompts import template_text
from planners.llm.replies import is_cut_off
from wumpus.support.runtime import import_extra

if not TYPE_CHECKING:
    import_extra("inspect_ai", "inspect")

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ModelOutput
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, accuracy, grouped, scorer, stderr


@task
def wumpus_quiz(
    quiz: str | None = None, count: int = 200, seed: int = 1, template: str | None = None
) -> Task:
    """The questions in the file `quiz`, or else fresh ones. Inspect reads paths from this file's folder."""
    questions = read_quiz(quiz) if quiz else make_quiz(count, seed)
    text = template_text(template, PLACEHOLDERS)
    return Task([_sample(question, text) for question in questions], scorer=exact_answer())


def _sample(question: Question, template: str | None) -> Sample:
    request = request_for(question, template)
    messages: Any = [ChatMessageSystem(content=request.system), ChatMessageUser(content=request.turns[0])]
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
    """Marks a reply as `wumpus quiz score` does. What is not the model's fault is left unscored."""

    async def score(state: Any, target: Any) -> Score:
        reply = _reply_in(state.output)
        if is_cut_off(reply, "answer"):
            return Score.unscored(explanation="The reply was cut off before its answer; raise --max-tokens.")
        answer, confidence = interpret(state.metadata, {"reply": reply.text})
        if answer is None and reply.ending == "unknown":  # Inspect's name for "error", "abort" and the like
            return Score.unscored(explanation="The service ended the reply before its answer.")
        if answer is None:
            return Score(value=NOANSWER, explanation="The answer cannot be read.")
        value = CORRECT if is_right(answer, state.metadata["answer"]) else INCORRECT
        return Score(value=value, answer=str(answer), metadata={"confidence": confidence})

    return score


def _reply_in(output: ModelOutput) -> Reply:
    """Return Inspect's output as our own client would have returned it."""
    if not output.choices:
        return Reply("", ending="unknown")
    text = output.completion
    content = output.message.content
    if not text.strip() and isinstance(content, list) and any(part.type == "reasoning" for part in content):
        text = "<think>"
    return Reply(text, ending="" if output.stop_reason == "stop" else output.stop_reason)
