"""Whole games against a real, very small model. .ci/real-parts starts its server."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from examples import adventure
from experiments import grade, load
from experiments.cli import run_main
from planners import make_agent
from wumpus import Percept

URL = os.environ.get("WUMPUS_REAL_MODEL_URL")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

pytestmark = [
    pytest.mark.skipif(not URL, reason="it needs a model server; see .ci/real-parts"),
    pytest.mark.usefixtures("empty_folder"),
]


@pytest.mark.parametrize("scaffold", ["true", "false"])
def test_its_games_are_played_recorded_replayed_and_graded(scaffold):
    flags = f"--agent lba -t 1 -s 2 --seed 2026 --set scaffold={scaffold} --set model={MODEL}".split()
    flags += ["--set", "reply_tokens=150", "--set", "temperature=0"]
    # The retries also wait for the server to start.
    assert run_main([*flags, "--set", f"base_url={URL}", "--set", "timeout=600", "--out", "live.csv"]) == 0
    table = load("live.csv")
    notes = pd.DataFrame(map(json.loads, table["notes"]))
    assert all(models[0].startswith(MODEL) for models in notes["models"])
    assert (notes["input_tokens"] > 300 * notes["requests"]).all()
    assert notes["forfeits"].sum() < table["steps"].sum()
    assert len(Path("live.transcript.jsonl").read_text().splitlines()) == notes["requests"].sum()

    assert run_main([*flags, "--set", "replay=live.transcript.jsonl", "--out", "again.csv"]) == 0
    pd.testing.assert_frame_equal(load("again.csv"), table)
    assert len(grade(table)) == table["steps"].sum()


def test_it_plays_the_text_adventure(story, capsys):
    # Shown the story, this model writes until it is cut off. So it gets a prompt that it can follow.
    template = (
        'You play a text adventure.\n---\n{objective}\n\nReply in JSON only, in the form {"action": "look"}'
    )
    flags = f"--steps 2 --base-url {URL} --model {MODEL} --reply-tokens 200 --temperature 0"
    adventure.main([story, *flags.split(), "--without", "scaffold", "--template", template])
    printed = capsys.readouterr().out
    assert printed.count("\n> look\nHall") == 2
    usage = json.loads(printed.splitlines()[-1])
    assert usage["output_tokens"] > 0 and usage["forfeits"] == 0


def test_a_model_that_the_server_cannot_load_is_named_and_not_retried():
    with pytest.raises(ValueError, match="has no model"):
        make_agent("lba", base_url=URL, model="./no/such/folder").process(Percept())
