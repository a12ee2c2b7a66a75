from pathlib import Path

import pytest

from experiments.quiz import make_quiz
from experiments.results.json_lines import write_json_lines
from wumpus import Rules


@pytest.fixture(scope="session")
def quiz():
    return make_quiz(60, 1, Rules(size=3), ["safe", "probability", "location", "fp", "possible"])


@pytest.fixture
def quiz_file(quiz, empty_folder):
    write_json_lines(Path("quiz.jsonl"), quiz)
    return "quiz.jsonl"
