"""Putting a quiz to a language model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from experiments.quiz.answers import ANSWER, ANSWERS_VERSION, Answer, interpret
from experiments.quiz.questions import Question
from planners import ModelError
from planners.agents.language.agent import LOGISTICS, MAX_CONCURRENCY, MODEL_OPTIONS, model_from, switch
from planners.llm.exchange import ReplyCutOff, Request
from planners.llm.prompts import reply_format
from planners.llm.templates import fill, template_text
from planners.llm.transcript import Recording
from wumpus.support.checks import whole_number
from wumpus.support.parallel import thread_pool
from wumpus.support.progress import Progress

OPTIONS: dict[str, Any] = MODEL_OPTIONS | {"template": None, "reason": True, "concurrency": 1}
PLACEHOLDERS = ("prompt", "rules", "history", "question", "system")


def request_for(question: Question, template: str | None = None, with_reason: bool = True) -> Request:
    """It shows no example of a reply, since a small model would copy it."""
    choices = question.get("choices")
    answer = {"type": "string", "enum": choices} if choices else {"type": "number"}
    properties = (
        {"reason": {"type": "string", "description": "your reasoning, briefly"}} if with_reason else {}
    )
    properties |= {ANSWER: answer | {"description": "your answer, in the form that the question asks for"}}
    if choices:
        properties["confidence"] = {
            "type": "number",
            "description": "your probability, from 0 to 1, that it is right",
        }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    parts = dict(zip(("rules", "history", "question"), question["prompt"].split("\n\n"), strict=False))
    system, turn = fill(template, parts | {"prompt": question["prompt"], "system": reply_format(schema)})
    return Request(system, (turn,), schema)


class QuizRun:
    """The transcript is its journal. A reply is reused only for the same question under the same settings."""

    def __init__(self, options: Mapping[str, Any], transcript: Path, resume: bool) -> None:
        if unknown := [name for name in options if name not in OPTIONS]:
            raise ValueError(f"the quiz has no option {unknown[0]!r}; its options are: {', '.join(OPTIONS)}")
        chosen = OPTIONS | dict(options)
        chosen |= {
            "template": template_text(chosen["template"], PLACEHOLDERS),
            "reason": switch("reason", chosen),
        }
        self.settings = {name: value for name, value in chosen.items() if name not in LOGISTICS}
        self.transcript = Path(str(chosen["transcript"] or chosen["replay"] or transcript)).expanduser()
        if chosen["replay"]:
            self.settings = Recording(Path(str(chosen["replay"])).expanduser()).last_label.get(
                "settings", self.settings
            )
        elif resume and self.transcript.exists():
            self._refuse_other_settings(Recording(self.transcript).last_label.get("settings", self.settings))
        self._concurrency = whole_number("concurrency", chosen["concurrency"], 1, MAX_CONCURRENCY)
        written = chosen["transcript"] if chosen["replay"] else self.transcript
        self._model = model_from(chosen | {"transcript": written, "reuse": chosen["reuse"] or resume})
        self.fault: ModelError | None = None  # after which nothing more is asked

    def _refuse_other_settings(self, saved: Mapping[str, Any]) -> None:
        for name, value in self.settings.items():
            if saved.get(name) != value:
                raise ValueError(
                    f"cannot resume from {self.transcript}: "
                    f"{name} was {saved.get(name)!r:.80}, not {value!r:.80}"
                )

    def answers(self, questions: Sequence[Question], progress: Progress) -> list[Answer]:
        answers = []
        with thread_pool(self._concurrency) as pool:
            for answer in pool.map(self._answer, questions):
                answers.append(answer)
                progress("Asking questions", len(answers), len(questions))
        return answers

    def _answer(self, question: Question) -> Answer:
        record = {
            "answers_version": ANSWERS_VERSION,
            "id": question["id"],
            "model": self.settings["model"] or "gemini",
        }
        record |= {"settings": self.settings}
        if self.fault:
            return record | {"error": f"not asked, since {self.fault}"}
        request = request_for(question, self.settings["template"], self.settings["reason"])
        try:
            reply = self._model._ask({"question": question["id"], "settings": self.settings}, 0, request)
        except ModelError as error:
            self.fault = self.fault or (None if isinstance(error, ReplyCutOff) else error)
            return record | {"error": str(error)}
        answer, confidence = interpret(question, {"reply": reply.text})
        usage = {
            "version": reply.model,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
        }
        return record | {ANSWER: answer, "confidence": confidence, "reply": reply.text, **usage}
