import logging
import time
from types import SimpleNamespace

from wumpus.support import progress
from wumpus.support.progress import LoggedProgress, waiting


def test_a_short_wait_is_silent_and_a_long_one_reports_less_and_less_often(caplog, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    caplog.set_level(logging.INFO, "wumpus.progress")
    report = LoggedProgress()
    for tenths in range(1000):
        clock.now = tenths / 10
        report("Counting", tenths, 1000)
    assert caplog.messages[0] == "Counting: 15 of 1,000"
    times = [int(message.split()[1]) / 10 for message in caplog.messages]
    assert times[1] - times[0] < 2 and 9 < times[-1] - times[-2] < 10.2


def test_work_with_no_parts_reports_its_time_until_it_ends(caplog, monkeypatch):
    monkeypatch.setattr(progress, "_SHORTEST_SILENCE", 0.01)
    caplog.set_level(logging.INFO, "wumpus.progress")
    with waiting("Reading"):
        for _ in range(3000):
            if caplog.messages:
                break
            time.sleep(0.01)
    said = list(caplog.messages)
    time.sleep(0.05)
    assert said[0].startswith("Reading: ") and said[0].endswith(" s so far") and caplog.messages == said
