import io
import logging
import re
import sys
from types import SimpleNamespace

import pytest

from experiments.cli.progress import progress_on_stderr
from tests.commands import wait_until
from wumpus.support import displays, progress
from wumpus.support.displays import Report
from wumpus.support.progress import LoggedProgress, Wait, displayed_on, show, waiting

NOTICE = "This happens only once."


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    for module in progress, displays:
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_short_wait_is_silent_and_a_long_one_reports_less_and_less_often(caplog, clock):
    caplog.set_level(logging.INFO, "wumpus.progress")
    report = LoggedProgress()
    for second in range(120):
        clock.now = second
        report("Counting", second, 1000)
    assert caplog.messages == [f"Counting: {second} of 1,000" for second in (2, 12, 24, 48, 78, 108)]


def test_work_with_no_parts_reports_its_time_until_it_ends(clock):
    reports = []
    with displayed_on(reports.append), waiting("Reading"):
        clock.now = 3
        wait_until(lambda: reports)
    assert (str(reports[0]), reports[-1]) == ("Reading: 3 s so far", None)


def test_the_stretches_of_a_wait_add_up_and_its_bar_is_never_full(clock):
    wait = Wait("Compiling", expected=25)
    reports = []
    with displayed_on(reports.append):
        for seconds in 20, 20, 0:
            with wait.stretch():
                clock.now += seconds
            clock.now += 100
    assert (reports[-2].done, reports[-2].total) == (40, 44)


def first_run(clock, seconds_a_stage):
    """Report as the first run does: it compiles, solves, and compiles again while the trials wait."""
    with progress_on_stderr() as report:
        for tick in range(12 * seconds_a_stage):
            clock.now = tick / 4
            stage, part = divmod(tick, 4 * seconds_a_stage)
            if stage == 1:
                report("Solving", part, 4 * seconds_a_stage - 1)
            else:
                show(Report("Compiling", tick // 4, 100, is_wait=True, notice=NOTICE))
            if stage == 2:
                report("Playing", 0, 10)
        clock.now += 1
        for done in range(11):
            report("Playing", done, 10)


@pytest.mark.parametrize("seconds_a_stage", [2, 6, 20])
def test_a_log_of_the_first_run_has_few_lines_and_none_twice(seconds_a_stage, clock, capsys):
    first_run(clock, seconds_a_stage)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == NOTICE and "Playing: 0 of 10" in lines
    assert len(set(lines)) == len(lines) <= 6


def test_a_terminal_is_left_with_the_notice_alone(clock, monkeypatch):
    terminal = io.StringIO()
    monkeypatch.setattr(terminal, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stderr", terminal)
    first_run(clock, 6)
    notice, bar = terminal.getvalue().split("\n")
    assert notice == NOTICE and not bar.split("\r")[-2].strip()
    tasks = re.findall(r"\r(\w+): ", bar)
    assert set(tasks) == {"Compiling", "Solving", "Playing"}
    assert "Compiling" not in tasks[tasks.index("Playing") :]
