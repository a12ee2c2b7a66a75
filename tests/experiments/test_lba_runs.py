"""lba through the runner: outages, caps, templates and concurrency."""

import json
import shlex
import threading
from pathlib import Path

import pandas as pd
import pytest

from experiments import load, run_trials
from experiments.cli import run_main
from planners import ModelUnavailable
from tests.fake_models import KEY, VERSION, Ended, Fault, act, small_window, wanderer
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")

LBA = "--agent lba -t 6 -s 8 --set backoff=0 --set retries=1"
SHORT = "--agent lba -t 1 -s 4 --seed 3"


def run(line):
    return run_main(shlex.split(line))


def played(path):
    (trial,) = load(path).itertuples()
    return trial.actions, json.loads(trial.notes)["forfeits"]


def test_the_transcript_replays_the_run_with_no_model(server, monkeypatch, capsys):
    server.script = [Fault(500, f"Bad day for {KEY}"), act("NO_OP", reason=f"my key is {KEY}")]
    assert run(f"{LBA} --fp 1,0.5 --hide-fp --out r.csv --json --set concurrency=3") == 0
    printed = capsys.readouterr()
    usages = [each["usage"] for each in json.loads(printed.out)]
    n_lines = len(Path("r.transcript.jsonl").read_text().splitlines())
    assert sum(each["requests"] for each in usages) == n_lines == len(server.seen) - 1
    assert (usages[0]["models"], usages[0]["input_tokens"]) == ([VERSION], 100 * usages[0]["requests"])
    assert KEY not in printed.out + printed.err + "".join(path.read_text() for path in Path().iterdir())

    server.stop()
    monkeypatch.delenv("GOOGLE_GEMINI_BASE_URL")
    replay = f"{LBA} --fp 1,0.5 --hide-fp --set replay=r.transcript.jsonl --out again.csv"
    assert run(replay) == 0
    pd.testing.assert_frame_equal(load("again.csv"), load("r.csv"))
    assert run(f"{replay} --set map=false") == 2
    assert "has no reply to request 0" in capsys.readouterr().err


@pytest.mark.parametrize("n_answered", [0, 20])
@pytest.mark.parametrize("flags", ["", "--keep-going", "--set concurrency=4"])
def test_an_outage_is_never_scored_and_resuming_asks_for_nothing_twice(server, n_answered, flags, capsys):
    assert run(f"{LBA} {flags} --seed 1 --out whole.csv") == 0
    n_needed = len(server.seen)
    server.policy = lambda seen: wanderer(seen) if len(server.seen) <= n_needed + n_answered else Fault(503)
    assert run(f"{LBA} {flags} --seed 1 --out r.csv") == 1
    assert "add --resume" in capsys.readouterr().err
    assert not Path("r.csv").exists()

    server.policy = wanderer
    with Path("r.transcript.jsonl").open("a") as file:
        file.write('{"transcript_version": 1, "ga' * bool(n_answered))  # as a kill would leave it
    assert run(f"{LBA} {flags} --out r.csv --resume --set rpm=1000000") == 0
    pd.testing.assert_frame_equal(load("r.csv"), load("whole.csv"))
    assert len(Path("r.transcript.jsonl").read_text().splitlines()) == n_needed + bool(n_answered)


def test_a_run_that_stops_at_a_fault_first_records_the_replies_that_are_under_way(server):
    both_asked, run_ended = threading.Barrier(2), threading.Event()

    def policy(seen):
        both_asked.wait(60)
        if "stench" not in seen.turns[0].partition("At the start")[2]:
            return Fault(503)
        run_ended.wait(0.5)
        return act("NO_OP")

    server.policy = policy
    worlds = [World(wumpus=(4, 4), gold=(3, 3), pits=[(1, 4), (4, 1)])]
    worlds.append(World(wumpus=(2, 1), gold=(3, 3), pits=[(1, 4), (4, 1)]))
    with pytest.raises(ModelUnavailable):
        run_trials("lba", worlds=worlds, concurrency=2, retries=0, transcript="t.jsonl")
    lines = Path("t.jsonl").read_text().splitlines()
    run_ended.set()
    assert [json.loads(line)["game"]["trial"] for line in lines] == [1]
    assert len(server.seen) == 2


def test_an_interrupted_run_neither_waits_for_a_reply_nor_records_it_later(server):
    """It would replace the reply that the next run has got and played, and spoil that run's replay."""
    run_ended = threading.Event()
    server.policy = lambda seen: run_ended.wait(60) and act("NO_OP")

    def press_ctrl_c(*progress):
        if server.seen:
            raise KeyboardInterrupt

    earlier_threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        run_trials("lba", trials=1, transcript="t.jsonl", progress=press_ctrl_c)
    run_ended.set()
    for thread in set(threading.enumerate()) - earlier_threads:
        thread.join(60)
    assert not Path("t.jsonl").exists()


def test_a_cap_holds_for_the_whole_sweep(server, capsys):
    server.policy = lambda seen: act("NO_OP")
    assert run(f"{LBA} --fp 1,0.8 --out r.csv --set max_tokens=6600") == 1
    assert "max_tokens=6600 is reached" in capsys.readouterr().err
    assert len(server.seen) == 60
    assert run(f"{LBA} --fp 1,0.8 --out r.csv --set max_requests=36 --resume") == 0
    assert len(server.seen) == 2 * 6 * 8


@pytest.mark.parametrize("flags", ["--keep-going", "--show 0"])
def test_a_wrong_key_stops_the_run_at_once(server, flags, capsys):
    server.policy = lambda seen: Fault(400, "API key not valid.")
    assert run(f"{LBA} {flags}") == 2
    assert "wants a valid key in WUMPUS_API_KEY" in capsys.readouterr().err
    assert len(server.seen) == 1
    assert not list(Path("results").iterdir())


def test_a_missing_key_stops_the_run_before_any_agent_plays(capsys):
    assert run("--agent sra,lba") == 2
    assert "Playing" not in capsys.readouterr().err


def test_trials_really_run_at_once(server):
    together = threading.Barrier(5)
    server.policy = lambda seen: act("NO_OP") if together.wait(60) >= 0 else None
    assert len(run_trials("lba", Rules(max_steps=2), 5, concurrency=5, retries=0)) == 5


def test_an_outage_in_a_users_agent_is_not_held_against_it(server):
    Path("mine.py").write_text(
        "from planners import make_agent\ndef Mine(rules): return make_agent('lba', rules, retries=0)\n"
    )
    server.policy = lambda seen: Fault(503)
    with pytest.raises(ModelUnavailable):
        run_trials("mine.py:Mine", trials=2, workers=1, keep_going=True)


def test_a_cut_prompt_is_not_scored_and_is_asked_again_with_a_larger_window(server, capsys):
    line = f"{SHORT} --out r.csv --keep-going --set base_url={server.url} --set model=tiny"
    server.script, server.policy = [act("TURN_LEFT")], small_window(256)
    assert run(line) == 2
    assert "cut the prompt to 256 tokens" in capsys.readouterr().err
    server.policy = lambda seen: act("TURN_RIGHT")
    assert run(f"{line} --resume") == 0
    assert played("r.csv") == ("LRRR", 0)


def test_a_cut_reply_is_not_scored_and_is_asked_again_with_more_room(server, capsys):
    server.script, server.policy = [act("TURN_LEFT")], lambda seen: Ended("", "length")
    assert run(f"{SHORT} --out r.csv --keep-going --set reply_tokens=20") == 2
    assert "--set reply_tokens=N" in capsys.readouterr().err
    server.policy = lambda seen: act("TURN_RIGHT")
    assert run(f"{SHORT} --out r.csv --set reply_tokens=900 --set thinking=low --set reuse=true") == 0
    assert played("r.csv") == ("RRRR", 0)  # the reply under the old limit does not serve the new one
    assert json.loads(load("r.csv")["options"][0])["thinking"] == "low"


def test_a_daily_quota_stops_the_run_and_it_resumes(server, capsys):
    server.script = [act("TURN_LEFT"), Fault(429, "Limit reached on requests per day")]
    server.policy = lambda seen: act("TURN_RIGHT")
    assert run(f"{SHORT} --out r.csv --keep-going") == 1
    assert "requests per day" in capsys.readouterr().err
    assert run(f"{SHORT} --out r.csv --resume") == 0
    assert (played("r.csv"), len(server.seen)) == (("LRRR", 0), 5)


def test_lba_records_its_template_and_a_sweep_keeps_its_models_apart(server):
    Path("mine.txt").write_text("{history}\nPick from {actions}.")
    flags = f"--agent lba -t 1 -s 2 --set base_url={server.url} --set model=tiny --set template=mine.txt"
    flags = [
        *flags.split(),
        "--sweep",
        'extra={"a": 1, "b": 2},{"a": 3}',
        "--set",
        "reuse=true",
        "--out",
        "r.csv",
    ]
    assert run_main(flags) == 0
    assert {seen.body["a"] for seen in server.seen} == {1, 3} and server.seen[0].turns[0].endswith(
        "SHOOT, NO_OP."
    )
    assert Path("r.csv").read_text().count("Pick from {actions}") == 2
