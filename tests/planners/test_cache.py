import errno
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from planners.cache import RecentArrays, cached
from planners.expectimax.table.relaxation import table as load
from wumpus import Rules
from wumpus.support.progress import no_progress

VALUES = np.arange(100_000, dtype=np.int32)  # 0.4 MB


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WUMPUS_CACHE_DIR", str(tmp_path))
    return tmp_path


def was_built(key):
    """Fetch an entry, check it, and say whether it had to be built."""
    built = []
    arrays = cached(key, ["values"], lambda: built.append(key) or {"values": VALUES})
    np.testing.assert_array_equal(arrays["values"], VALUES)
    return bool(built)


def test_an_entry_is_built_once(folder):
    assert [was_built(key) for key in "aab"] == [True, False, True]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:200_000] + b"\xff" + data[200_001:],
        lambda data: data.replace(b"(100000,)", b"(10000,) "),
        lambda data: data.replace(b"<i4", b">i4"),
        lambda data: data.replace(b"'<i4'", b"'|O' "),
    ],
    ids=["empty", "truncated", "one byte", "shape", "byte order", "pickle"],
)
def test_a_damaged_entry_is_replaced(folder, damage, caplog):
    was_built("a")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [was_built("a"), was_built("a")] == [True, False]
    assert "damaged" in caplog.text


def test_an_entry_under_the_wrong_name_is_not_believed(folder):
    was_built("a"), was_built("b")
    first, second = folder.iterdir()
    second.write_bytes(first.read_bytes())
    assert was_built("a") != was_built("b")


def test_the_entry_used_longest_ago_is_evicted_and_other_files_are_left_alone(folder, monkeypatch):
    monkeypatch.setenv("WUMPUS_CACHE_MB", "1")
    was_built("a"), was_built("b")
    thesis, abandoned = folder / "thesis.table", folder / f".wumpus-{'0' * 24}.table.1234.draft"
    thesis.write_bytes(bytes(2_000_000))
    abandoned.touch()
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    assert [was_built(key) for key in "acacb"] == [False, True, False, False, True]
    assert sum(path.stat().st_size for path in folder.glob("wumpus-*")) <= 1_000_000
    assert thesis.exists()
    assert not abandoned.exists()


def test_a_cap_of_zero_keeps_nothing(folder, monkeypatch):
    monkeypatch.setenv("WUMPUS_CACHE_MB", "0")
    assert was_built("a")
    assert not list(folder.iterdir())


def test_a_folder_that_cannot_be_written_only_costs_time(folder, monkeypatch, caplog):
    (folder / "file").touch()
    monkeypatch.setenv("WUMPUS_CACHE_DIR", str(folder / "file" / "cache"))
    assert was_built("a")
    assert "WUMPUS_CACHE_DIR" in caplog.text


def test_a_full_disk_leaves_nothing_behind(folder, monkeypatch, caplog):
    def fill_up(file, *_array, **_options):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", fill_up)
    assert was_built("a")
    assert "No space left" in caplog.text
    assert not list(folder.iterdir())


def test_writers_at_once_leave_one_good_entry(folder):
    with ThreadPoolExecutor(8) as pool:
        assert any(pool.map(was_built, "a" * 8))
    assert len(list(folder.iterdir())) == 1
    assert not was_built("a")


def test_tables_are_keyed_by_the_rules_and_the_solver(folder, monkeypatch):
    def entries_added(rules):
        before = set(folder.iterdir())
        monkeypatch.setattr(load, "_recent", RecentArrays(2))
        load._load_index.cache_clear()
        load.load_table(rules, (rules.fp,), 1, no_progress)
        return len(set(folder.iterdir()) - before)

    assert entries_added(Rules(size=2)) == 2
    assert entries_added(Rules(size=2)) == 0
    assert entries_added(Rules(size=2, fp=0.9999999)) == 1
    assert entries_added(Rules(size=2, max_steps=10)) == 1
    assert entries_added(Rules(size=2, pits=1)) == 2
    monkeypatch.setattr(load, "SOLVER_VERSION", load.SOLVER_VERSION + 1)
    assert entries_added(Rules(size=2)) == 2
