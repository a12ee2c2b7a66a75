"""Whose replies a transcript gives back, and transcripts that are old or damaged.

The stored transcripts were made by earlier releases. Never edit them.
"""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

from experiments import load
from experiments.cli import run_main
from tests.fake_models import VERSION, act

pytestmark = pytest.mark.usefixtures("empty_folder")

SHORT = "--agent lba -t 1 -s 4 --seed 3"


def run(line):
    return run_main(shlex.split(line))


def stored(name):
    return Path(__file__).with_name(f"transcript_{name}.jsonl")


def played(path):
    (trial,) = load(path).itertuples()
    return trial.actions, json.loads(trial.notes)["forfeits"]


def options_in(path):
    return json.loads(load(path)["options"][0])


def always(action):
    return lambda seen: act(action)


@pytest.mark.parametrize(
    "other", ["model=B", "temperature=1", "reply_tokens=50", "thinking=low", """'extra={"top_k": 1}' """]
)
@pytest.mark.parametrize("how", ["--resume", "--set reuse=true"])
def test_a_stored_reply_serves_only_the_same_model_with_the_same_settings(server, other, how):
    first = f"{SHORT} --out m.csv --set base_url={server.url} --set model=A"
    second = first.replace("model=A", other) if other == "model=B" else f"{first} --set {other}"
    server.policy = always("TURN_LEFT")
    assert run(first) == 0
    server.policy = always("TURN_RIGHT")
    assert run(f"{second} --set max_requests=1") == 1
    assert run(f"{second} {how}") == 0
    assert (played("m.csv"), len(server.seen)) == (("RRRR", 0), 8)
    assert run(f"{first} --set reuse=true --set timeout=99") == 0
    assert (played("m.csv"), len(server.seen)) == (("LLLL", 0), 8)


def test_a_replay_is_of_one_model_and_is_filed_under_its_name(server, capsys):
    live = f"--agent lba -t 1 -s 4 --set base_url={server.url} --set transcript=t.jsonl"
    server.policy = always("TURN_LEFT")
    assert run(f"{live} --seed 1 --set model=A --set temperature=0.5 --out a.csv") == 0
    server.policy = always("TURN_RIGHT")
    assert run(f"{live} --seed 2 --set model=B --out b.csv") == 0

    replay = "--agent lba -t 1 -s 4 --set replay=t.jsonl --out again.csv"
    for flags, original in ("--set model=A", "a.csv"), ("--set temperature=0.5", "a.csv"), ("", "b.csv"):
        assert run(f"{replay} {flags}") == 0
        pd.testing.assert_frame_equal(load("again.csv"), load(original))
    assert run(f"{replay} --set model=B --seed 1") == 2
    assert run(f"{replay} --set model=C") == 2
    assert "no replies from model='C'; its last is from model='B'" in capsys.readouterr().err


def test_a_sweep_of_settings_replays(server):
    server.policy = lambda seen: act("TURN_LEFT" if "temperature" in seen.body else "TURN_RIGHT")
    sweep = f"{SHORT} --sweep temperature=null,0.5"
    assert run(f"{sweep} --set base_url={server.url} --set model=A --out r.csv") == 0
    assert run(f"{sweep} --set replay=r.transcript.jsonl --out again.csv") == 0
    assert load("again.csv")["actions"].tolist() == ["RRRR", "LLLL"]
    pd.testing.assert_frame_equal(load("again.csv"), load("r.csv"))


def test_a_transcript_of_version_1_still_replays():
    """If this fails after a change to the prompts, keep the old words for version 1. Never edit the file."""
    here = Path(__file__).parent
    flags = "--agent lba --rules classic --fp 0.8 -t 1 -s 21 --set belief=true --out r.csv"
    assert run_main([*flags.split(), "--set", f"replay={here / 'transcript_v1.jsonl'}"]) == 0
    stored = load(here / "results" / "results_v2.csv").query("agent == 'lba'")
    assert (
        load("r.csv")[["actions", "notes"]].to_numpy().tolist()
        == stored[["actions", "notes"]].to_numpy().tolist()
    )


@pytest.mark.parametrize(
    ("name", "game"), [("v1_misread", ("SL", 2)), ("v2", ("RLLG", 0)), ("v3", ("RNG", 2))]
)
def test_old_transcripts_replay_as_they_were_played_under_the_name_that_answered(name, game, capsys):
    """Each has replies that would now be read otherwise, or not be scored."""
    replay = f"{SHORT} --set replay={shlex.quote(str(stored(name)))} --out r.csv"
    assert run(replay) == 0
    assert (played("r.csv"), options_in("r.csv")["model"]) == (game, VERSION)
    assert run(f"{replay} --set model=fake-flash") == 0
    assert run(f"{replay} --set model=fake") == 2
    assert f"its last is from model='{VERSION}'" in capsys.readouterr().err


def test_replies_that_an_old_release_scored_wrongly_replay_with_a_warning(caplog):
    for name in "v1_misread", "v3":
        caplog.clear()
        assert run(f"{SHORT} --set replay={shlex.quote(str(stored(name)))} --out r.csv") == 0
        assert "were cut off or failed" in caplog.text


def test_old_replies_are_not_reused_since_their_settings_are_unknown(server, caplog):
    old = stored("v2").read_bytes()
    Path("r.transcript.jsonl").write_bytes(old)
    server.policy = always("TURN_LEFT")
    assert run(f"{SHORT} --out r.csv --set reuse=true --set model={VERSION}") == 0
    assert "4 replies in r.transcript.jsonl are too old" in caplog.text
    assert run(f"{SHORT} --out again.csv --set replay=r.transcript.jsonl") == 0
    assert played("r.csv") == played("again.csv") == ("LLLL", 0)
    assert Path("r.transcript.jsonl").read_bytes().startswith(old)


def test_old_replies_fill_a_replay_only_if_the_same_model_gave_them(server):
    """As when an old run is resumed: its first trial is in the old lines alone."""
    server.policy = always("TURN_LEFT")
    assert run("--agent lba -t 2 -s 4 --seed 3 --out r.csv") == 0
    second_trial = "".join(Path("r.transcript.jsonl").read_text().splitlines(True)[4:])
    replay = "--agent lba -t 2 -s 4 --set replay=t.jsonl --out again.csv"
    Path("t.jsonl").write_text(stored("v2").read_text() + second_trial)
    assert run(replay) == 0
    assert load("again.csv")["actions"].tolist() == ["RLLG", "LLLL"]
    Path("t.jsonl").write_text(stored("v2").read_text().replace(VERSION, "another") + second_trial)
    assert run(replay) == 2


@pytest.mark.parametrize(
    "damage",
    [b"\0" * 4096, b"\0" * 4097, bytes(range(128, 256)), b'{"transcript_version": 2, "ga', b"[1]"],
    ids=range(5),
)
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_damaged_line_costs_no_other(damage, place, caplog):
    lines = stored("v2").read_bytes().splitlines()
    Path("t.jsonl").write_bytes(b"\n".join([*lines[:place], damage, *lines[place:]]))
    assert run(f"{SHORT} --set replay=t.jsonl --out r.csv") == 0
    assert played("r.csv") == ("RLLG", 0)
    assert f"Line {place + 1} of t.jsonl is damaged" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_transcript_that_an_editor_saved_replays(encoding):
    Path("t.jsonl").write_text(stored("v2").read_text(), encoding, newline="\r\n")
    assert run(f"{SHORT} --set replay=t.jsonl --out r.csv") == 0
    assert played("r.csv") == ("RLLG", 0)


@pytest.mark.parametrize("n_bytes", [5, 500])
def test_a_transcript_that_is_torn_in_its_first_line_can_be_added_to_again_and_again(server, n_bytes):
    Path("r.transcript.jsonl").write_bytes(stored("v2").read_bytes()[:n_bytes])
    server.policy = lambda seen: act("TURN_LEFT")
    assert [run(f"{SHORT} --out r.csv --set reuse=true") for _ in range(2)] == [0, 0]
    assert len(server.seen) == 4


@pytest.mark.parametrize(
    ("data", "cause"),
    [(bytes(range(255)), "t.jsonl is no transcript"), (b'{"transcript_version": 5}', "needs a newer")],
    ids=["binary", "newer"],
)
def test_a_file_that_cannot_be_replayed_is_named(data, cause, capsys):
    Path("t.jsonl").write_bytes(data)
    assert run(f"{SHORT} --set replay=t.jsonl") == 2
    assert cause in capsys.readouterr().err
