"""A worker process, in which an agent can print, hang, exit or crash without harming the run.

Parent and worker trade pickles over private pipes: the job and then requests one way, results the other.
pebble cannot do this: its workers outlive a killed parent, and they import the user's script a second time.
"""

from __future__ import annotations

import math
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import cloudpickle

from belief import WumpusBelief
from belief.bitset import MAX_SQUARES
from experiments.runner.failures import AgentError
from experiments.runner.job import Job
from experiments.runner.limits import overran
from experiments.runner.results import DIED, NO_START, OVERGREW, Trial, failure
from experiments.runner.seeds import trial_game
from experiments.runner.sequential import SequentialRunner
from experiments.submissions.agent_loading import SUBMISSION_PREFIX, Files, UserAgent
from experiments.submissions.program import family_of, kill_family
from wumpus import Action, Rules
from wumpus.dealing import as_told

# Under a time limit, loading an agent may take this long, or the limit if that is longer.
STARTUP_SECONDS = 60.0

# With keep_going, so that one agent that allocates without end cannot take the machine from the others.
DEFAULT_MEMORY_LIMIT = 4000.0

_GRACE_SECONDS = 1.0
_CHECK_MEMORY_EVERY = 0.02  # seconds
_LAUNCH = "import sys; sys.path[:] = sys.argv[1:]; from experiments.runner.worker import serve; serve()"
_ENDED = object()


class Worker:
    """The parent's side of a worker. A process that is lost is replaced for the next trial."""

    def __init__(self, job: Job) -> None:
        try:
            self._pickled_job = cloudpickle.dumps(job)
        except Exception as error:
            raise ValueError(
                f"{job.name} cannot be sent to a worker process ({error}); use workers=1"
            ) from error
        self._name, self._time_limit, self._tries = job.name, job.time_limit, job.tries
        self._agent = job.source if isinstance(job.source, UserAgent) else None
        self._folder = ""  # with a copy of a submission's files
        self._memory_limit = job.memory_limit or (DEFAULT_MEMORY_LIMIT if job.keep_going else None)
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._start_failure: Trial | None = None

    def start_failure(self) -> Trial | None:
        """Start the process unless it runs, and say why the agent cannot be built, if it cannot."""
        if self._process is None and not self._start_failure:
            reply = _tried_twice(self._start)
            if reply and self._baseline is None:
                raise OSError(f"a worker process {reply.error} while starting")
            self._start_failure = reply and (
                reply if self._process else failure(f"{NO_START}: {reply.error}")
            )
        return self._start_failure

    def _start(self) -> Trial | None:
        self._launch()
        self._send(self._pickled_job)
        self._baseline: int | None = None
        if (baseline := self._replies.get()) is _ENDED:  # the first reply comes before the agent is built
            return failure(self._kill())
        self._baseline, self._next_check = baseline, 0.0
        seconds = self._time_limit and max(self._time_limit, STARTUP_SECONDS)
        return self._reply_within(seconds, seconds)

    def play(self, trial: int) -> Trial:
        """The process keeps the time limit itself if it can, and may have to play the earlier tries first."""
        patience = self._time_limit and self._time_limit * (1 + trial % self._tries) + _GRACE_SECONDS
        return _tried_twice(lambda: self._ask(trial, patience))

    def perform(self, task: Callable[[SequentialRunner], Any]) -> Any:
        """Run a task on the agent in its process. Here a failure is raised."""
        reply = _tried_twice(lambda: self._ask(task, None))
        if isinstance(reply, Trial):
            raise (ValueError if self._start_failure else AgentError)(f"{self._name} {reply.error}")
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _ask(self, request: object, seconds: float | None) -> Any:
        if failed := self.start_failure():
            return failed
        self._send(request)
        return self._reply_within(seconds, self._time_limit)

    def close(self) -> None:
        """May be called from any thread."""
        self._closed = True
        if process := self._process:
            self._end(process)

    def _end(self, process: subprocess.Popen[bytes]) -> int:
        kill_family(process.pid, spare_it=True)
        process.kill()
        status = process.wait()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        return status

    def _launch(self) -> None:
        # A fixed hash seed, so that an agent walks through a set of strings alike in all workers.
        environment = {"PYTHONHASHSEED": "0"} | dict(os.environ)
        command = [sys.executable, "-u", "-c", _LAUNCH, *(str(Path(each).absolute()) for each in sys.path)]
        self._folder = _unpacked(self._agent.files) if self._agent and self._agent.files else ""
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, cwd=self._folder or None
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_forward, args=(self._process.stdout, self._replies), daemon=True).start()
        if self._closed:
            self.close()

    def _send(self, message: object) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # a dead process shows in its replies
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _reply_within(self, seconds: float | None, stated_limit: float | None) -> Any:
        deadline = time.monotonic() + (seconds or math.inf)
        while True:
            if self._is_over_memory_limit():
                self._kill()
                return failure(f"{OVERGREW} of {self._memory_limit:,.0f} MB")
            with suppress(queue.Empty):
                reply = self._replies.get(timeout=min(seconds or 1, _CHECK_MEMORY_EVERY))
                return failure(self._kill()) if reply is _ENDED else reply
            if time.monotonic() > deadline:
                self._kill()
                return failure(overran(stated_limit or 0))

    def _is_over_memory_limit(self) -> bool:
        """Resident memory is watched, since a limit on address space would break numba's threads."""
        if not self._memory_limit or time.monotonic() < self._next_check:
            return False
        assert self._process and self._baseline
        self._next_check = time.monotonic() + _CHECK_MEMORY_EVERY
        resident = _resident_bytes(self._process.pid, bool(self._agent and self._agent.is_program))
        return resident - self._baseline > 1e6 * self._memory_limit

    def _kill(self) -> str:
        process, self._process = self._process, None
        assert process and process.stdin
        status = self._end(process)
        with suppress(OSError):
            process.stdin.close()
        if self._closed:
            raise InterruptedError("the run was stopped")
        return f"{DIED} with status {status}"


def _tried_twice(attempt: Callable[[], Any]) -> Any:
    """A process may be killed from outside, or hold memory from earlier trials, so a new one tries again."""
    reply = attempt()
    return attempt() if isinstance(reply, Trial) and reply.error.startswith((DIED, OVERGREW)) else reply


def _unpacked(files: Files) -> str:
    """A new temporary folder with these files. Any of them may be the program to run."""
    folder = tempfile.mkdtemp(prefix=SUBMISSION_PREFIX)
    for name, content in files:
        path = Path(folder, name)
        with suppress(OSError):  # a name that this system cannot have shows when the agent misses the file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700)
    return folder


def _resident_bytes(pid: int, with_children: bool = False) -> int:
    """Finding the children takes milliseconds, so it is done only for a program."""
    import psutil  # only runs with worker processes need it

    with suppress(psutil.Error):
        return sum(
            each.memory_info().rss for each in (family_of(pid) if with_children else [psutil.Process(pid)])
        )
    return 0


def _forward(pipe: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
        while True:
            messages.put(pickle.load(pipe))
    messages.put(_ENDED)


def serve() -> None:
    """The worker's side: build the agent, and answer requests until the parent exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the agent prints joins the progress, on standard error
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    own_folders: list[Path] = []

    def listen() -> None:
        _forward(incoming, requests)
        # The parent has gone, perhaps while the agent is in an endless loop.
        kill_family(os.getpid(), spare_it=True)
        for folder in own_folders:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    def reply(message: object) -> None:
        pickle.dump(message, outgoing)
        outgoing.flush()

    threading.Thread(target=listen, daemon=True).start()
    job = pickle.loads(requests.get())
    if getattr(job.source, "files", ()):
        own_folders.append(Path.cwd())
        sys.dont_write_bytecode = False  # its modules are imported for each world
        for stream in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    if job.time_limit or job.memory_limit:
        job.game(0).step(Action.NO_OP)
        for rules in (
            () if getattr(job.source, "is_coursework", False) else dict.fromkeys(map(as_told, job.all_rules))
        ):
            _load_kernels(rules)
    reply(_resident_bytes(os.getpid()))
    runner = SequentialRunner(job, owns_process=True)
    reply(runner.start_failure)
    while (request := requests.get()) is not _ENDED:
        reply(_performed(request, runner) if callable(request) else runner.play(request))


def _performed(task: Callable[[SequentialRunner], Any], runner: SequentialRunner) -> Any:
    try:
        return task(runner)
    except (ValueError, AgentError) as error:
        return error


def _load_kernels(rules: Rules) -> None:
    """Use the game and the belief once, so that compiling is not counted against an agent."""
    board = rules.bounding_board
    rules = Rules(size=board.size, pits=0, apart=rules.apart) if board.n_squares <= MAX_SQUARES else Rules()
    game, belief, move = trial_game(rules, seed=0, trial=0), WumpusBelief(rules), Action.GO_FORWARD
    belief.observe(game.percept)
    belief.update(Action.NO_OP, game.step(Action.NO_OP))
    for query in belief.p_death, belief.expected_reward, belief.percept_probabilities:
        query(move)
    belief.grid("safe")
    belief.entropy()
    belief.explain((1, 2))
    belief.key()
    belief.sample(1, 0)
    belief.sample_states(1, 0)
