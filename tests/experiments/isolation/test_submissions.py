"""A submission in its worker: what it can touch, what each world finds, and whose fault a failure is."""

import errno
import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from experiments.isolation.access import Access, has_landlock, isolation_notice
from experiments.isolation.working_copy import MachineFault, Snapshot, WorkingCopy
from experiments.runner.job import Job
from experiments.runner.results import Failure
from experiments.runner.worker import Worker
from experiments.submissions.user_agent import UserAgent
from planners import make_agent
from tests.submissions import write
from wumpus import Percept, Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

needs_landlock = pytest.mark.skipif(not has_landlock(), reason="this system has no Landlock")
needs_posix = pytest.mark.skipif(os.name == "nt", reason="uses links or a shell")


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))


def play(files, trials=range(1), location="agent.py", access=None, **settings):
    """The results of these trials of a submission, all in one worker."""
    files = {name: text.encode() for name, text in files.items()}
    agent = UserAgent(
        "ann", location, source=files.get(location), files=tuple(files.items()), access=access or Access()
    )
    with closing(Worker(Job(agent, Rules.classic(), 100, seed=1, keep_going=True, **settings))) as worker:
        return [worker.play(trial) for trial in trials]


def run_first_in_workers(code, monkeypatch):
    write("site", {"sitecustomize.py": code})
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(Path("site").resolve()), os.environ["PYTHONPATH"]]))


# Isolation

ATTEMPTS = """
import os, pathlib, shutil, sqlite3, subprocess, tempfile
class Mine:
    def reset(self):
        self.trial_notes = {}
        for attempt in ATTEMPTS:
            try:
                eval(attempt)
                self.trial_notes[attempt] = True
            except (PermissionError, sqlite3.OperationalError, subprocess.CalledProcessError):
                self.trial_notes[attempt] = False
    def process(self, percept): return 'climb'
"""


@pytest.fixture(params=[pytest.param("Landlock", marks=needs_landlock), "audit hook"])
def mechanism(request, monkeypatch):
    if request.param == "audit hook":
        code = "import sys\nif sys.platform == 'linux': import landlockpy; landlockpy.supported = bool"
        run_first_in_workers(code, monkeypatch)
    return request.param


def test_a_submission_writes_only_in_its_copy_and_reads_no_classmates_work(mechanism, monkeypatch, tmp_path):
    others = {"course/class/bo.py": "bo", "course/handout.txt": "", "solution.py": "", "extra/table.txt": ""}
    write(".", others | {"temp/wumpus-submission-bo/agent.py": "bo", "course/course_library.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "course")  # so the class lies among the installed software
    allowed = [
        "open('own.txt', 'w').close()",
        "os.makedirs('a/b') or os.rename('own.txt', 'a/b/own.txt') or shutil.rmtree('a')",
        "pathlib.Path.cwd().parent.mkdir(exist_ok=True)",
        "tempfile.TemporaryFile().close()",
        "sqlite3.connect(':memory:').close()",
        "open(os.devnull, 'w').close()",
        "__import__('xml.dom.minidom')",
        "__import__('course_library')",
        "open(ROOT / 'course/handout.txt').close()",
        "open(ROOT / 'extra/table.txt').close()",
    ]
    refused = [
        "open('../stray.txt', 'w')",
        "os.listdir('..')",
        "open('../wumpus-submission-bo/agent.py')",
        "open(ROOT / 'course/class/bo.py')",
        "os.listdir(ROOT)",
        "open(ROOT / 'solution.py')",
        "open(ROOT / 'course/handout.txt', 'r+')",
        "os.open(ROOT / 'extra/table.txt', os.O_WRONLY)",
        "os.remove(ROOT / 'solution.py')",
        "os.rename(ROOT / 'course/class/bo.py', 'mine.py')",
        "os.mkdir(ROOT / 'new')",
        "shutil.rmtree(ROOT / 'extra')",
        "sqlite3.connect(ROOT / 'new.db')",
    ]
    if os.name != "nt":
        refused.append("os.symlink(ROOT / 'solution.py', 'link') or open('link')")
    if mechanism == "Landlock":
        allowed.append("__import__('multiprocessing').Lock()")
        refused.append("subprocess.run(['cat', ROOT / 'solution.py'], check=True)")
    source = f"{ATTEMPTS}\nROOT = pathlib.Path({str(tmp_path)!r})\nATTEMPTS = {allowed + refused!r}"
    access = Access(hidden=(tmp_path, tmp_path / "course/class"), readable=(tmp_path / "extra",))

    (trial,) = play({"agent.py": source}, access=access)
    assert trial.error == ""
    assert json.loads(trial.notes) == dict.fromkeys(allowed, True) | dict.fromkeys(refused, False)
    assert {name: Path(name).read_text() for name in others} == others
    assert [path.name for path in Path("temp").iterdir()] == ["wumpus-submission-bo"]


def test_the_teachers_own_script_may_import_its_neighbours(tmp_path):
    script = """
import sys, harness_tools
for line in sys.stdin:
    if line.startswith('percept'): print('climb', flush=True)
"""
    write(".", {"harness.py": script, "harness_tools.py": ""})
    command = shlex.join([sys.executable, "-E", str(tmp_path / "harness.py")])
    (trial,) = play({"notes.txt": ""}, location=f"exec:{command}", access=Access(hidden=(tmp_path,)))
    assert (trial.error, trial.actions) == ("", "C")


def test_the_notice_names_what_is_in_force(monkeypatch):
    monkeypatch.setattr("experiments.isolation.access.has_landlock", lambda: True)
    assert isolation_notice(on_cluster=False).startswith("Isolation: Landlock.")
    monkeypatch.setattr("experiments.isolation.access.has_landlock", lambda: False)
    assert isolation_notice(on_cluster=False).startswith("Isolation: an audit hook")


@pytest.mark.slow  # it starts two processes
def test_the_run_executes_nothing_that_a_submission_sends(tmp_path):
    source = f"""
import os
class Maker(float):
    def __reduce__(self): return os.mkdir, ({str(tmp_path / "made")!r},)
class Mine:
    def reset(self):
        import experiments.runner.sequential
        experiments.runner.sequential._reported_number = lambda *_: Maker()
    def process(self, percept): return 'climb'
"""
    assert play({"agent.py": source})[0].failure is Failure.PROCESS_ENDED
    assert not Path("made").exists()


@pytest.mark.slow  # it compiles
def test_a_confined_submission_can_import_kernels_of_ours_and_compile_its_own():
    source = """
import numba, planners.bounds.search
@numba.njit(cache=True)
def climb(): return 'climb'
def act(percept): return climb()
"""
    assert play({"agent.py": source})[0].error == ""


def test_a_confined_submission_loads_the_kernels_that_are_compiled_already(mechanism):
    make_agent("mra", Rules.classic()).process(Percept())
    source = """
from planners import make_agent
from planners.agents.model_based.agent import _match_rules
from wumpus import Rules
def act(percept):
    make_agent("mra", Rules.classic()).process(percept)
    assert _match_rules.entry_point.stats.cache_hits
    return 'climb'
"""
    assert play({"agent.py": source})[0].error == ""


# Each world's files


def contents(folder):
    return {path.relative_to(folder): path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


@needs_posix
def test_a_snapshot_undoes_every_kind_of_change():
    write(".", {"copy/a.txt": "1", "copy/b.txt": "2", "copy/sub/deep/c.txt": "3", "outside/deep/c.txt": "4"})
    copy = Path("copy").resolve()
    before = contents(copy)
    snapshot = Snapshot(copy)
    changes = [
        "printf 9 > a.txt",
        "cp -p b.txt a.txt",
        "mv a.txt t && mv b.txt a.txt && mv t b.txt",
        "mkdir -p sub/new/er && touch sub/new/er/file sub/deep/file",
        "rm -r sub a.txt && mkdir a.txt && touch sub",
        "rm -r sub && ln -s ../outside sub",
        "chmod 0 a.txt sub",
    ]
    for change in changes:
        assert os.system(f"cd copy && {change}") == 0
        snapshot.restore()
        assert contents(copy) == before, change
    assert Path("outside/deep/c.txt").read_text() == "4"


def test_a_log_that_windows_cannot_delete_is_emptied(monkeypatch):
    Path("copy").mkdir()
    snapshot = Snapshot(Path("copy"))
    write("copy", {"logs/open.log": "the last world"})

    def refuse(path):
        raise PermissionError(errno.EACCES, "used by another process")

    monkeypatch.setattr(Path, "unlink", refuse)
    snapshot.restore()
    assert Path("copy/logs/open.log").read_text() == ""


LEARNER = """
import io, os, sys, tempfile
sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')
sys.stderr = io.TextIOWrapper(sys.stderr.detach(), encoding='utf-8')
assert open('memory.txt').read() == 'handed in', 'the file has changed'
assert not os.path.exists('tries.txt') and not os.listdir(tempfile.gettempdir())
never_closed = open('memory.txt', 'a')
never_closed.write(', and more')
tempfile.mkstemp()
class Agent:
    def Initialize(self):
        print('thinking', flush=True)
        with open('tries.txt', 'a') as file:
            file.write('x')
        self.turns = len(open('tries.txt').read())
    def Process(self, percept):
        self.turns -= 1
        return 1 if self.turns else 5
"""


def test_each_world_finds_the_files_as_handed_in_and_its_tries_share_them():
    order = [0, 1, 2, 3, 7, 5, 4]
    trials = play({"agent.py": LEARNER, "memory.txt": "handed in"}, order, tries=2)
    assert [trial.error or trial.actions for trial in trials] == [("C", "LC")[n % 2] for n in order]


def test_an_agent_that_is_built_once_finds_its_files_as_its_constructor_left_them():
    source = """
import pathlib
TABLE = pathlib.Path('table.txt')
class Mine:
    def __init__(self, rules): TABLE.write_text('built')
    def reset(self):
        self.trial_notes = TABLE.read_text()
        TABLE.write_text('played')
    def process(self, percept): return 'climb'
"""
    assert [trial.notes for trial in play({"agent.py": source}, range(3))] == ['"built"'] * 3


# Whose fault it is

CLIMBER = {"agent.py": "def act(percept): return 'climb'"}


@pytest.mark.parametrize("cause", [errno.ENOSPC, errno.EMFILE, errno.EIO, errno.EACCES])
def test_a_copy_that_cannot_be_written_is_not_played(cause, monkeypatch):
    def fail(path, content):
        raise OSError(cause, os.strerror(cause))

    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(MachineFault, match=os.strerror(cause)):
        play(CLIMBER)
    assert not list(Path("temp").iterdir())


@needs_posix
def test_a_disk_with_no_room_is_noticed():
    import resource

    copy = WorkingCopy(())
    copy.check_machine(runs_programs=True)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(MachineFault, match="TMPDIR"):
            copy.check_machine(runs_programs=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_failure_names_a_file_that_this_system_cannot_store():
    (trial,) = play({"agent.py": "def act(percept): open('x' * 300)", "x" * 300: ""})
    assert trial.error.endswith(f"; this system cannot store its file {'x' * 300}")


# Windows, simulated


@needs_posix
def test_a_temporary_folder_with_a_short_name(monkeypatch, tmp_path):
    """On Windows, a process knows its folder by the name that it was started with, such as RUNNER~1."""
    Path("TEMP~1").symlink_to("temp")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "TEMP~1"))
    popen = subprocess.Popen
    monkeypatch.setattr(
        "subprocess.Popen",
        lambda *words, env, cwd, **rest: popen(*words, env=env | {"GIVEN": str(cwd)}, cwd=cwd, **rest),
    )
    code = """
import os
real, top = os.getcwd, os.getcwd()
os.getcwd = lambda: real().replace(top, os.environ['GIVEN'])
"""
    run_first_in_workers(code, monkeypatch)
    source = "import lib.state\ndef act(percept):\n    lib.state.n += 1\n    raise KeyError(lib.state.n)"
    trials = play({"src/agent.py": source, "lib/state.py": "n = 0"}, range(2), "src/agent.py")
    assert [trial.error for trial in trials] == ["raised KeyError: 1 at src/agent.py, line 4"] * 2


def test_an_agent_may_print_what_the_systems_encoding_lacks(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PYTHONUTF8", "0")
    printer = "def act(percept):\n    print('→')\n    return 'climb'\n"
    logger = f"{printer}with open('log.txt', 'w') as log: log.write('→')"
    assert play({"agent.py": logger})[0].error == ""
    agent = UserAgent("no submission", "agent.py", source=printer.encode())
    with closing(Worker(Job(agent, Rules.classic(), 1, seed=1))) as worker:
        assert worker.play(0).error == ""


@needs_posix
@pytest.mark.slow  # it starts two processes that each fill their memory
def test_the_memory_limit_holds_behind_a_launcher(monkeypatch):
    """On Windows, a virtual environment's python.exe starts the real one as its child, and waits."""
    launcher = Path("python.sh").resolve()
    launcher.write_text(f'#!/bin/sh\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
    launcher.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(launcher))
    source = """
import time
class MyAI:
    def getAction(self, *percept):
        held = [(b'x' * 10**7, time.sleep(0.01)) for _ in range(100)]
        raise KeyError('it was never stopped')
"""
    assert play({"agent.py": source}, memory_limit=50)[0].error == "passed the memory limit of 50 MB"
