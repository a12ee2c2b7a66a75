"""A worker process, in which an agent can print, hang, exit or crash without harming the run.

Parent and worker trade pickles over private pipes. The parent sends the job, and then requests: a trial's
number, or a function to call. The worker replies first with its size in memory, then with whether the agent
could be built, and then to each request. Each reply comes with the files that were opened since the last.

`Worker` is the parent's side, which also keeps the limits of time and memory. `serve` is the worker's side.
pebble cannot do this: its workers outlive a killed parent, and they import the user's script a second time.
"""

from __future__ import annotations

import errno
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
from experiments.runner.failures import AgentError, OutOfTime, not_started, trial_ended_by
from experiments.runner.job import Job
from experiments.runner.opened_files import OpenedFiles
from experiments.runner.results import Failure, Trial, failed_trial
from experiments.runner.seeds import trial_game
from experiments.runner.sequential import SequentialRunner
from experiments.submissions.program import ProgramEnded, kill_descendants, resident_bytes
from experiments.submissions.user_agent import SUBMISSION_PREFIX, Files, UserAgent
from wumpus import Action, Rules

# Under a time limit, loading an agent may take this long, or the limit if that is longer.
STARTUP_SECONDS = 60.0

# In megabytes, with keep_going, so that an agent that allocates without end cannot take the others' memory.
DEFAULT_MEMORY_LIMIT = 4000.0

_GRACE_SECONDS = 1.0  # for the worker to keep the time limit by itself, before it is killed
_CHECK_MEMORY_EVERY_SECONDS = 0.02
_LAUNCH = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from experiments.runner.opened_files import OpenedFiles; opened_files = OpenedFiles(); "
    "from experiments.runner.worker import serve; serve(opened_files)"
)
_PIPE_CLOSED = object()  # the last message on a queue
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Task = Callable[[SequentialRunner], Any]


class Worker:
    """The parent's side of a worker. Its process starts when needed, and again whenever it is lost."""

    def __init__(self, job: Job) -> None:
        try:
            self._pickled_job = cloudpickle.dumps(job)
        except Exception as error:
            raise ValueError(
                f"{job.name} cannot be sent to a worker process ({error}); use workers=1"
            ) from error
        self._job = job
        self._agent = job.source if isinstance(job.source, UserAgent) else None
        self._memory_limit = job.memory_limit
        if job.keep_going and not job.memory_limit:
            self._memory_limit = DEFAULT_MEMORY_LIMIT
        self._start_failure: Trial | None = None
        self._opened_files: dict[str, bool] = {}
        self._is_closed = False

        # These belong to the current process.
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._folder: str | None = None  # with a copy of a submission's files
        self._bytes_without_agent: int | None = None
        self._next_memory_check = 0.0

    def start_failure(self) -> Trial | None:
        """Start the process unless it runs. If the agent cannot be built, return that failure."""
        if self._process or self._start_failure:
            return self._start_failure
        failed = _tried_twice(self._start)
        if failed is None:
            return None
        if self._bytes_without_agent is None:  # before any of the user's code ran
            raise OSError(f"a worker process {failed.error} while starting")
        self._start_failure = not_started(failed.error) if failed.lost_process else failed
        return self._start_failure

    def play(self, trial: int) -> Trial:
        """Play a trial and return its result, which records any failure of the agent or its process."""
        seconds = None
        if self._job.time_limit:
            n_games = 1 + trial % self._job.tries  # it may have to play the earlier tries first
            seconds = n_games * self._job.time_limit + _GRACE_SECONDS
        return _tried_twice(lambda: self._ask(trial, seconds))

    def perform(self, task: Task) -> Any:
        """Call a function with the agent's runner in the process. Unlike `play`, it raises on a failure."""
        reply = _tried_twice(lambda: self._ask(task, None))
        if isinstance(reply, Trial):
            error_type = ValueError if reply.failure is Failure.NO_START else AgentError
            raise error_type(f"{self._job.name} {reply.error}")
        if isinstance(reply, Exception):
            raise reply
        return reply

    def take_opened_files(self) -> dict[str, bool]:
        """The files that the process has opened since the last call, and for each whether it wrote to it."""
        opened = self._opened_files
        self._opened_files = {}
        return opened

    def close(self) -> None:
        """Kill the process. Any thread may call this."""
        self._is_closed = True
        if process := self._process:
            self._kill(process)

    def _start(self) -> Trial | None:
        """Launch a process and have it build the agent. Returns the failure, if there is one."""
        self._bytes_without_agent = None
        self._launch()
        self._send(self._pickled_job)
        first_message = self._replies.get()
        if first_message is _PIPE_CLOSED:
            return trial_ended_by(ProgramEnded(self._discard_process()))
        self._bytes_without_agent = self._unwrap(first_message)
        self._next_memory_check = 0.0
        seconds = max(self._job.time_limit, STARTUP_SECONDS) if self._job.time_limit else None
        return self._await_reply(seconds, stated_limit=seconds)

    def _launch(self) -> None:
        # A fixed hash seed, so that an agent walks through a set of strings alike in all workers.
        environment = {"PYTHONHASHSEED": "0"} | dict(os.environ)
        import_path = [str(Path(folder).absolute()) for folder in sys.path]
        if self._agent and self._agent.files:
            self._folder = _temporary_copy(self._agent.files)
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", _LAUNCH, *import_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            cwd=self._folder,
        )
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_forward, args=(self._process.stdout, self._replies), daemon=True).start()
        if self._is_closed:  # by another thread, meanwhile
            self.close()

    def _ask(self, request: int | Task, seconds: float | None) -> Any:
        if failed := self.start_failure():
            return failed
        self._send(request)
        return self._await_reply(seconds, stated_limit=self._job.time_limit)

    def _send(self, message: object) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # a dead process shows in its replies
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _await_reply(self, seconds: float | None, stated_limit: float | None) -> Any:
        """The next reply; or a failed trial if the process ends, outgrows its memory or takes too long.

        It is killed after `seconds`, and is then said to have passed the `stated_limit`.
        """
        deadline = time.monotonic() + (seconds or math.inf)
        while True:
            if self._is_over_memory_limit():
                self._discard_process()
                error = f"passed the memory limit of {self._memory_limit:,.0f} MB"
                return failed_trial(Failure.MEMORY_LIMIT, error)
            with suppress(queue.Empty):
                message = self._replies.get(timeout=_CHECK_MEMORY_EVERY_SECONDS)
                if message is _PIPE_CLOSED:
                    return trial_ended_by(ProgramEnded(self._discard_process()))
                return self._unwrap(message)
            if stated_limit and time.monotonic() > deadline:
                self._discard_process()
                return trial_ended_by(OutOfTime(stated_limit))

    def _unwrap(self, message: tuple[Any, dict[str, bool]]) -> Any:
        """The reply in a message. The files that come with it are kept for `take_opened_files`."""
        reply, opened_files = message
        for path, is_written in opened_files.items():
            if is_written or path not in self._opened_files:
                self._opened_files[path] = is_written
        return reply

    def _is_over_memory_limit(self) -> bool:
        """Resident memory is watched, since a limit on address space would break numba's threads."""
        if not self._memory_limit or time.monotonic() < self._next_memory_check:
            return False
        assert self._process and self._bytes_without_agent is not None
        self._next_memory_check = time.monotonic() + _CHECK_MEMORY_EVERY_SECONDS
        is_program = self._agent is not None and self._agent.is_program
        resident = resident_bytes(self._process.pid, with_descendants=is_program)
        return resident - self._bytes_without_agent > 1e6 * self._memory_limit

    def _discard_process(self) -> int:
        """Kill the process, so that the next request starts a new one. Returns its exit status."""
        process = self._process
        assert process and process.stdin
        self._process = None
        status = self._kill(process)
        with suppress(OSError):
            process.stdin.close()
        if self._is_closed:
            raise InterruptedError("the run was stopped")
        return status

    def _kill(self, process: subprocess.Popen[bytes]) -> int:
        kill_descendants(process.pid)
        process.kill()
        status = process.wait()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        return status


def _tried_twice(attempt: Callable[[], Any]) -> Any:
    """The reply of an attempt, which is repeated in a new process if the first ended or grew too large.

    A process may be killed from outside, or hold memory from earlier trials. Neither is the agent's fault.
    """
    reply = attempt()
    if isinstance(reply, Trial) and reply.failure in (Failure.PROCESS_ENDED, Failure.MEMORY_LIMIT):
        return attempt()
    return reply


def _temporary_copy(files: Files) -> str:
    """Write a submission's files to a new temporary folder, and return its path."""
    folder = tempfile.mkdtemp(prefix=SUBMISSION_PREFIX)
    for name, content in files:
        path = Path(folder, name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700)  # any of them may be the program to run
        except OSError as error:
            # A name that this system cannot have shows when the agent misses the file. A lack of room must
            # stop the run, or the student would be marked on files that are cut short.
            if error.errno in _NO_ROOM:
                shutil.rmtree(folder, ignore_errors=True)
                raise OSError(f"cannot write {path}: {error.strerror}") from error
    return folder


def _forward(pipe: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    """Put each pickle that comes through a pipe on a queue, and then _PIPE_CLOSED."""
    with suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
        while True:
            messages.put(pickle.load(pipe))
    messages.put(_PIPE_CLOSED)


# The worker's side


def serve(opened_files: OpenedFiles) -> None:
    """Build the agent, and answer the parent's requests until the parent exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    from_parent, to_parent = _take_over_pipes()
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    temporary_folders: list[Path] = []

    def listen() -> None:
        _forward(from_parent, requests)
        # The parent has gone, perhaps while the agent is in an endless loop.
        kill_descendants(os.getpid())
        for folder in temporary_folders:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    def send(reply: object) -> None:
        pickle.dump((reply, opened_files.take()), to_parent)
        to_parent.flush()

    threading.Thread(target=listen, daemon=True).start()
    opened_files.take()  # so far, they are our own
    job: Job = pickle.loads(requests.get())
    if isinstance(job.source, UserAgent) and job.source.files:
        temporary_folders.append(Path.cwd())
        sys.dont_write_bytecode = False  # a submission's modules are imported for each world
        _silence_output()
    if job.time_limit or job.memory_limit:
        _load_kernels(job)
    send(resident_bytes(os.getpid()))

    runner = SequentialRunner(job, owns_process=True)
    send(runner.start_failure)
    while (request := requests.get()) is not _PIPE_CLOSED:
        if callable(request):
            send(_result_or_error(request, runner))
        else:
            send(runner.play(request))


def _take_over_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Return the pipes from and to the parent, which the agent's `input` and `print` then no longer reach."""
    from_parent = os.fdopen(os.dup(0), "rb")
    to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the agent prints joins the progress, on standard error
    return from_parent, to_parent


def _silence_output() -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


def _result_or_error(task: Task, runner: SequentialRunner) -> Any:
    try:
        return task(runner)
    except (ValueError, AgentError) as error:
        return error


def _load_kernels(job: Job) -> None:
    """Use the game and the belief once, so that compiling is not counted against the agent's limits."""
    job.game(0).step(Action.NO_OP)
    if isinstance(job.source, UserAgent) and job.source.is_coursework:
        return
    for rules in job.told_rules:
        _use_a_belief(rules)


def _use_a_belief(rules: Rules) -> None:
    """Put every common query to a belief with the same compiled types as one under these rules."""
    board = rules.bounding_board
    simple = Rules(size=board.size, pits=0, apart=rules.apart) if board.n_squares <= MAX_SQUARES else Rules()
    game = trial_game(simple, seed=0, trial=0)
    belief = WumpusBelief(simple)
    belief.observe(game.percept)
    belief.update(Action.NO_OP, game.step(Action.NO_OP))
    belief.p_death(Action.GO_FORWARD)
    belief.expected_reward(Action.GO_FORWARD)
    belief.percept_probabilities(Action.GO_FORWARD)
    belief.grid("safe")
    belief.entropy()
    belief.explain((1, 2))
    belief.key()
    belief.sample(1, 0)
    belief.sample_states(1, 0)
