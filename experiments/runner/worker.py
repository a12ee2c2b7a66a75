"""A worker process, in which an agent can print, hang, exit or crash without harming the run.

Parent and worker trade pickles over private pipes. The parent sends the job, and then requests: a trial's
number, or a function to call. The worker replies first that it has started, then with whether the agent could
be built, and then to each request. In between it may report progress, or that it is compiling our kernels.

`Worker` is the parent's side, which also keeps the limits of time and memory. `serve` is the worker's side.
pebble cannot do this: its workers outlive a killed parent, and they import the user's script a second time.
"""

from __future__ import annotations

import copyreg
import gc
import io
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple, NoReturn

import cloudpickle

from belief import WumpusBelief, mixture
from belief.bitset import MAX_SQUARES
from experiments.isolation.access import confine, installation_of
from experiments.isolation.processes import Timekeeper, kill_descendants, resident_bytes
from experiments.isolation.working_copy import BUILD_FOLDER, TEMPORARY_FOLDER, MachineFault, WorkingCopy
from experiments.runner.failures import TIME_IS_UP, AgentError, not_started, trial_ended_by
from experiments.runner.job import Job
from experiments.runner.opened_files import OpenedFiles
from experiments.runner.results import Failure, Trial, failed_trial
from experiments.runner.seeds import trial_game
from experiments.runner.sequential import SequentialRunner
from experiments.submissions.program import PROGRAM_PREFIX, ProgramEnded, command_in
from experiments.submissions.source import paths_in
from experiments.submissions.user_agent import UserAgent
from planners.cache import cache_folder
from wumpus import Action, Rules
from wumpus.jit.cache import cache_kernels_in, kernel_folders
from wumpus.jit.events import on_compiling
from wumpus.support.displays import Report
from wumpus.support.progress import displayed_on, show
from wumpus.support.text import printable

# Under a time limit, loading an agent may take this long, or the limit if that is longer.
STARTUP_SECONDS = 60.0

# An agent may also sleep or wait, for this many times its time limit.
WAITING_FACTOR = 10

# In megabytes, with keep_going, so that an agent that allocates without end cannot take the others' memory.
DEFAULT_MEMORY_LIMIT = 4000.0

_GRACE_SECONDS = 1.0  # for an agent to be interrupted, before it is killed
_CHECK_EVERY_SECONDS = 0.02
_LAUNCH = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from experiments.runner.opened_files import OpenedFiles; opened_files = OpenedFiles(); "
    "from experiments.runner.worker import serve; serve(opened_files)"
)
_PIPE_CLOSED = object()  # the last message on a queue

Task = Callable[[SequentialRunner], Any]


class _Reply(NamedTuple):
    """The worker's answer, with the files that were opened since the last and whether each was written."""

    value: Any
    opened_files: dict[str, bool]


class _Started(NamedTuple):
    """The first answer, which comes before any of the user's code runs."""

    pid: int  # on Windows, a virtual environment's python.exe is only a launcher, and this is its child
    resident_bytes: int


class _Compiling(NamedTuple):
    """Says that the worker begins or ends compiling our own kernels, which is none of the agent's time."""

    is_under_way: bool


class Worker:
    """The parent's side of a worker. Its process starts when needed, and again whenever it is lost.

    Its methods raise a MachineFault if what fails is not the agent.
    """

    def __init__(self, job: Job) -> None:
        try:
            self._pickled_job = cloudpickle.dumps(job)
        except Exception as error:
            raise ValueError(
                f"{job.name} cannot be sent to a worker process ({error}); use workers=1"
            ) from error
        self._job = job
        self._submission = _submission_in(job)
        self._is_program = isinstance(job.source, UserAgent) and job.source.is_program
        self._memory_limit = job.memory_limit
        if job.keep_going and not job.memory_limit:
            self._memory_limit = DEFAULT_MEMORY_LIMIT
        self._start_failure: Trial | None = None
        self._opened_files: dict[str, bool] = {}
        self._lost_trials: set[int] = set()  # those that cost the agent its process
        self._is_closed = False

        # These belong to the current process.
        self._process: subprocess.Popen[bytes] | None = None
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._copy: WorkingCopy | None = None
        self._started: _Started | None = None
        self._last_trial: int | None = None
        self._next_memory_check = 0.0

    def start_failure(self) -> Trial | None:
        """Start the process unless it runs. If the agent cannot be built, return that failure."""
        if self._process or self._start_failure:
            return self._start_failure
        failed = _tried_twice(self._start)
        if failed is None:
            return None
        if self._started is None:
            raise MachineFault(f"a worker process {failed.error} while starting")
        self._start_failure = not_started(failed.error) if failed.lost_process else failed
        return self._start_failure

    def play(self, trial: int) -> Trial:
        """Play a trial and return its result, which records any failure of the agent or its process."""
        result = _tried_twice(lambda: self._play_after_earlier_tries(trial))
        if result.lost_process:
            self._lost_trials.add(trial)
        if result.failure and self._copy:
            self._copy.check_machine(self._is_program)
            if self._copy.left_out:
                lack = f"this system cannot store its file {printable(self._copy.left_out[0])}"
                return result._replace(error=f"{result.error}; {lack}")
        return result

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

    # Starting

    def _start(self) -> Any:
        """Launch a process and have it build the agent. Returns the failure, if there is one."""
        self._started = None
        self._launch()
        self._send(self._pickled_job)
        first_reply = self._await_reply(None)
        if not isinstance(first_reply, _Started):
            return first_reply
        self._started = first_reply
        self._next_memory_check = 0.0
        return self._await_reply(self._timekeeper(self._job.time_limit, at_least=STARTUP_SECONDS))

    def _launch(self) -> None:
        import_path = [str(Path(folder).absolute()) for folder in sys.path]
        if self._submission:
            self._copy = WorkingCopy(self._submission.files)
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", _LAUNCH, *import_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._environment(),
            cwd=self._copy.folder if self._copy else None,
        )
        self._messages = queue.SimpleQueue()
        unpickler = _SubmissionUnpickler if self._submission else pickle.Unpickler
        arguments = (self._process.stdout, self._messages, unpickler)
        threading.Thread(target=_forward, args=arguments, daemon=True).start()
        if self._is_closed:  # by another thread, meanwhile
            self.close()

    def _environment(self) -> dict[str, str]:
        # A fixed hash seed, so that an agent walks through a set of strings alike in all workers.
        environment = {"PYTHONHASHSEED": "0"}
        if self._job.time_limit:  # numpy's idle threads spin, which would cost more the more cores there are
            environment["OMP_NUM_THREADS"] = "1"
        environment |= os.environ
        if self._copy:
            environment |= dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(self._copy.folder / TEMPORARY_FOLDER))
            # The same encoding on every machine. Windows's own has no "→" for an agent to print or to log.
            environment |= {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8:backslashreplace"}
        return environment

    # Requests

    def _play_after_earlier_tries(self, trial: int) -> Any:
        """Ask for a trial. The agent learns from its earlier tries, so any that it lacks are played first.

        Each has a time limit of its own. After one that loses the process, the agent begins anew.
        """
        for earlier in range(trial - trial % self._job.tries, trial):
            has_played_it = self._last_trial is not None and earlier <= self._last_trial < trial
            if not has_played_it and self._lost_trials.isdisjoint(range(earlier, trial)):
                self.play(earlier)
        reply = self._ask(trial, self._job.time_limit)
        self._last_trial = trial if self._process else None
        return reply

    def _ask(self, request: int | Task, time_limit: float | None) -> Any:
        if failed := self.start_failure():
            return failed
        self._send(request)
        return self._await_reply(self._timekeeper(time_limit))

    def _timekeeper(self, time_limit: float | None, at_least: float = 0.0) -> Timekeeper | None:
        if time_limit is None:
            return None
        assert self._started
        waiting_limit = WAITING_FACTOR * time_limit
        return Timekeeper(self._started.pid, max(time_limit, at_least), max(waiting_limit, at_least))

    def _send(self, message: object) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # a dead process shows in its replies
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _await_reply(self, timekeeper: Timekeeper | None) -> Any:
        """The next reply; or a failed trial if the process ends, outgrows its memory or takes too long."""
        while True:
            if failed := self._enforce_limits(timekeeper):
                self._discard_process()
                return failed
            try:
                message = self._messages.get(timeout=_CHECK_EVERY_SECONDS)
            except queue.Empty:
                continue
            if message is _PIPE_CLOSED:
                return trial_ended_by(ProgramEnded(self._discard_process()))
            if isinstance(message, _Reply):
                return self._value_of(message, timekeeper)
            if isinstance(message, _Compiling):
                if timekeeper:
                    timekeeper.set_paused(message.is_under_way)
            elif not (self._submission and self._started):  # a submission plays in silence
                show(message)

    def _value_of(self, reply: _Reply, timekeeper: Timekeeper | None) -> Any:
        """What a reply says. The files that come with it are kept for `take_opened_files`."""
        for path, is_written in reply.opened_files.items():
            if is_written or path not in self._opened_files:
                self._opened_files[path] = is_written
        if isinstance(reply.value, MachineFault):
            self._discard_process()
        if timekeeper and isinstance(reply.value, Trial) and reply.value.failure is Failure.TIME_LIMIT:
            return reply.value._replace(error=timekeeper.describe_overrun())
        return reply.value

    # Limits

    def _enforce_limits(self, timekeeper: Timekeeper | None) -> Trial | None:
        """Interrupt an agent whose time is up. Returns the failure, if its process has to be killed."""
        if self._started is None:
            return None
        if self._is_over_memory_limit(self._started):
            error = f"passed the memory limit of {self._memory_limit:,.0f} MB"
            return failed_trial(Failure.MEMORY_LIMIT, error)
        if timekeeper is None or (seconds_over := timekeeper.seconds_over()) <= 0:
            return None
        if TIME_IS_UP is None or seconds_over > _GRACE_SECONDS:
            return failed_trial(Failure.TIME_LIMIT, timekeeper.describe_overrun())
        with suppress(ProcessLookupError):
            os.kill(self._started.pid, TIME_IS_UP)  # again at each check, for an agent that catches all
        return None

    def _is_over_memory_limit(self, started: _Started) -> bool:
        """Resident memory is watched, since a limit on address space would break numba's threads."""
        if not self._memory_limit or time.monotonic() < self._next_memory_check:
            return False
        self._next_memory_check = time.monotonic() + _CHECK_EVERY_SECONDS
        resident = resident_bytes(started.pid, with_descendants=self._is_program)
        return resident - started.resident_bytes > 1e6 * self._memory_limit

    # Ending

    def _discard_process(self) -> int:
        """Kill the process, so that the next request starts a new one. Returns its exit status."""
        process = self._process
        assert process and process.stdin
        self._process = None
        self._last_trial = None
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
        if self._copy:
            self._copy.remove()
        return status


def _submission_in(job: Job) -> UserAgent | None:
    """The job's agent if that is a student's submission, which plays confined to a copy of its files."""
    return job.source if isinstance(job.source, UserAgent) and job.source.files else None


def _tried_twice(attempt: Callable[[], Any]) -> Any:
    """The reply of an attempt, which is repeated if the process ended, grew too large or met a fault.

    A process may be killed from outside, or hold memory from earlier trials. Neither is the agent's doing.
    """
    reply = attempt()
    was_lost = isinstance(reply, Trial) and reply.failure in (Failure.PROCESS_ENDED, Failure.MEMORY_LIMIT)
    if was_lost or isinstance(reply, MachineFault):
        reply = attempt()
    if isinstance(reply, MachineFault):
        raise reply
    return reply


class _SubmissionUnpickler(pickle.Unpickler):
    """Reads a worker's messages and nothing else. Any other pickle could run code outside the isolation."""

    def find_class(self, module: str, name: str) -> Any:
        for kind in _Reply, _Started, _Compiling, Report, Trial, Failure, MachineFault:
            if (module, name) == (kind.__module__, kind.__name__):
                return kind
        raise pickle.UnpicklingError(f"{name} is no message")


def _forward(pipe: IO[bytes], messages: queue.SimpleQueue[Any], unpickler: type[pickle.Unpickler]) -> None:
    """Put each pickle that comes through a pipe on a queue, and then _PIPE_CLOSED."""
    with suppress(Exception), pipe:  # a damaged pickle can raise almost anything
        while True:
            messages.put(unpickler(pipe).load())
    messages.put(_PIPE_CLOSED)


# The worker's side


def serve(opened_files: OpenedFiles) -> None:
    """Build the agent, and answer the parent's requests until the parent exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if TIME_IS_UP:
        signal.signal(TIME_IS_UP, lambda *_: None)  # it may come just after a trial has ended
    parent = _Parent(opened_files)
    job = parent.receive_job()
    with displayed_on(parent.send):
        if job.time_limit or job.memory_limit:
            _load_kernels(job)
        on_compiling(lambda has_begun: parent.send(_Compiling(has_begun)))  # which is not the agent's time
        if submission := _submission_in(job):
            _isolate(submission, Path.cwd())
        requests = parent.listen()  # only now, since Landlock holds no thread that was started before it
        parent.reply(_Started(os.getpid(), resident_bytes(os.getpid())))
        try:
            runner = SequentialRunner(job, owns_process=True, copy=parent.copy)
            parent.reply(runner.start_failure)
            for request in requests:
                if callable(request):
                    parent.reply(_result_or_error(request, runner))
                else:
                    parent.reply(runner.play_next(request))
        except MachineFault as fault:
            parent.reply(fault)


class _Parent:
    """The pipes from and to the parent, which the agent's `input` and `print` no longer reach.

    Attributes:
        copy: The folder of a submission's files, which is emptied if the parent goes away.
    """

    def __init__(self, opened_files: OpenedFiles) -> None:
        self.copy: Path | None = None
        self._opened_files = opened_files
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # what the agent prints joins the progress, on standard error
        # Python chose the encoding for a pipe, which on Windows is cp1252 and raises at a "→".
        output = os.fdopen(1, "wb", buffering=0, closefd=False)
        sys.stdout = io.TextIOWrapper(output, sys.stderr.encoding, "backslashreplace", write_through=True)
        copyreg.pickle(Failure, lambda kind: (Failure, (kind.value,)))  # some Pythons would use getattr

    def receive_job(self) -> Job:
        self._opened_files.take()  # so far, they are our own
        try:
            pickled_job = pickle.load(self._incoming)
        except (EOFError, pickle.UnpicklingError):
            self._exit()
        job: Job = pickle.loads(pickled_job)
        if _submission_in(job):
            self.copy = Path.cwd()
        return job

    def listen(self) -> Iterator[int | Task]:
        """Return the requests. A thread receives them, and ends the process when the parent has gone."""
        requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def receive() -> None:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    requests.put(pickle.load(self._incoming))
            self._exit()  # the agent may be in an endless loop

        threading.Thread(target=receive, daemon=True).start()
        return iter(requests.get, None)

    def reply(self, value: object) -> None:
        self.send(_Reply(value, self._opened_files.take()))

    def send(self, message: object) -> None:
        try:
            self._outgoing.write(pickle.dumps(message))  # in one piece, since any thread may report progress
            self._outgoing.flush()
        except OSError:
            self._exit()

    def _exit(self) -> NoReturn:
        kill_descendants(os.getpid())
        if self.copy:
            shutil.rmtree(self.copy, ignore_errors=True)
        os._exit(0)


def _isolate(submission: UserAgent, copy: Path) -> None:
    """Confine this process to a submission's copy, and drop all that it prints from now on."""
    needed = [*kernel_folders(), cache_folder()]
    access = submission.access
    if submission.location.startswith(PROGRAM_PREFIX):
        needed += submission.named_files({})
        access = replace(access, readable=(*access.readable, *_opened_by(command_in(submission.location))))
    confine(copy, access, needed)

    # numba refuses a kernel for which it can write no cache, as is now the case for any not yet used.
    cache_kernels_in(copy / BUILD_FOLDER / "numba")

    sys.dont_write_bytecode = False  # a submission's modules are imported for each world
    gc.freeze()  # so that collecting an agent's garbage need not search the libraries' objects
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


def _opened_by(command: list[str]) -> Iterator[Path]:
    """Yield what the teacher's command opens to a submission: its program's installation, and its paths."""
    program, *arguments = command
    if executable := shutil.which(program):
        folder = Path(executable).resolve().parent
        if folder.name == "bin":
            yield installation_of(folder)
    for argument in arguments:
        parts = argument.rpartition("=")[2].split(os.pathsep)  # as in --class-path=A:B
        yield from (path.resolve() for path in paths_in(parts) if path.is_absolute())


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
        board = rules.bounding_board
        if board.n_squares <= MAX_SQUARES:  # the board and `apart` decide a mixture's compiled types
            _use_a_belief(Rules(size=board.size, pits=0, apart=rules.apart))
    if job.known_worlds or not mixture.COVERAGE.covers(job.rules):
        _use_a_belief(Rules(size=2, max_steps=2, wumpus_moves=1e-9))  # which takes the general filter


def _use_a_belief(rules: Rules) -> None:
    """Put every common query to a belief under these rules."""
    game = trial_game(rules, seed=0, trial=0)
    belief = WumpusBelief(rules)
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
