"""Putting a quiz to a language model.

Each question is one request. The transcript is the run's journal: it is only ever added to, and each reply in
it is labelled with its question and the run's settings. So one file can hold several runs, and a reply serves
again only for the same question under the same settings.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from experiments.quiz.answers import ANSWERS_VERSION, Answer, interpret
from experiments.quiz.questions import Question
from planners import ModelError
from planners.agents.language.agent import LOGISTICS, MAX_CONCURRENCY, MODEL_OPTIONS, model_from, switch
from planners.llm.exchange import ReplyCutOff, Request
from planners.llm.model import file_path
from planners.llm.prompts import fill_template, reply_format, template_text
from planners.llm.transcript import read_transcript
from wumpus.support.checks import whole_number
from wumpus.support.progress import Progress
from wumpus.support.runtime import thread_pool

OPTIONS: dict[str, Any] = MODEL_OPTIONS | {"template": None, "reason": True, "concurrency": 1}
PLACEHOLDERS = ("prompt", "rules", "history", "question", "system")


def request_for(question: Question, template: str | None = None, with_reason: bool = True) -> Request:
    """Return the request that asks a question. It shows no example, since a small model would copy it."""
    choices = question.get("choices")
    properties: dict[str, Any] = {}
    if with_reason:
        properties["reason"] = {"type": "string", "description": "your reasoning, briefly"}
    properties["answer"] = {"type": "string", "enum": choices} if choices else {"type": "number"}
    properties["answer"]["description"] = "your answer, in the form that the question asks for"
    if choices:
        description = "your probability, from 0 to 1, that it is right"
        properties["confidence"] = {"type": "number", "description": description}
    schema = {"type": "object", "properties": properties, "required": list(properties)}

    paragraphs = question["prompt"].split("\n\n")
    values = dict(zip(("rules", "history", "question"), paragraphs, strict=False))
    values |= {"prompt": question["prompt"], "system": reply_format(schema)}
    system, turn = fill_template(template, values)
    return Request(system, (turn,), schema)


class QuizRun:
    """One model's run through a quiz.

    Args:
        options: Any of the OPTIONS.
        transcript: Where replies go, unless the options name a file or replay one.
        resume: Take the replies that the transcript already has.

    Attributes:
        settings: The options that decide the replies.
        transcript: The file that has the replies.
        fault: The model's failure, after which nothing more was asked, or None.
    """

    def __init__(self, options: Mapping[str, Any], transcript: Path, resume: bool) -> None:
        chosen = _completed(options)
        self._concurrency = whole_number("concurrency", chosen["concurrency"], 1, MAX_CONCURRENCY)
        self.settings = {name: value for name, value in chosen.items() if name not in LOGISTICS}
        self.transcript = file_path(chosen["transcript"] or chosen["replay"] or transcript)
        self.fault: ModelError | None = None

        if chosen["replay"]:
            given = [name for name in self.settings if name in options]
            self.settings = self._recorded_settings("replay", file_path(chosen["replay"]), given)
        else:
            chosen["transcript"] = self.transcript
            if resume and self.transcript.exists():
                self.settings = self._recorded_settings("resume from", self.transcript, list(self.settings))
        if resume:
            chosen["reuse"] = True
        self._model = model_from(chosen | self.settings)

    def _recorded_settings(self, purpose: str, path: Path, names: Sequence[str]) -> dict[str, Any]:
        """Return the settings of the transcript's latest run that agrees with this one in these options."""
        recorded = [entry.label["settings"] for entry in read_transcript(path) if "settings" in entry.label]
        if not recorded:
            return self.settings

        def differences(settings: Mapping[str, Any]) -> list[str]:
            return [name for name in names if settings.get(name) != self.settings[name]]

        closest = min(reversed(recorded), key=lambda settings: len(differences(settings)))
        if differences(closest):
            name = differences(closest)[0]
            raise ValueError(
                f"cannot {purpose} {path}: "
                f"{name} was {closest.get(name)!r:.80}, not {self.settings[name]!r:.80}"
            )
        return closest

    def answers(self, questions: Sequence[Question], progress: Progress) -> list[Answer]:
        """Return an answer to each question. It has an `error` if the model could not be asked."""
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
            "settings": self.settings,
        }
        if self.fault:
            return record | {"error": f"not asked, since {self.fault}"}
        request = request_for(question, self.settings["template"], self.settings["reason"])
        try:
            reply = self._model.ask(request, {"question": question["id"], "settings": self.settings})
        except ReplyCutOff as error:  # other questions may need less room
            return record | {"error": str(error)}
        except ModelError as error:
            self.fault = self.fault or error
            return record | {"error": str(error)}
        answer, confidence = interpret(question, {"reply": reply.text})
        return record | {
            "answer": answer,
            "confidence": confidence,
            "reply": reply.text,
            "version": reply.model,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
        }


def _completed(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return all the OPTIONS, with these in place of their defaults, and the template as its text."""
    for name in options:
        if name not in OPTIONS:
            raise ValueError(f"the quiz has no option {name!r}; its options are: {', '.join(OPTIONS)}")
    chosen = OPTIONS | dict(options)
    chosen["template"] = template_text(chosen["template"], PLACEHOLDERS)
    chosen["reason"] = switch("reason", chosen)
    return chosen
