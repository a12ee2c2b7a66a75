"""Playing on a Dask cluster.

Each chunk of trials is a Dask task. A Dask worker keeps one of our executors for each job, so trials run
there just as they do here. Dask itself plays again the chunks of a worker that is lost.
"""

from __future__ import annotations

import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from experiments.runner.executors import Executor, open_executor
from experiments.runner.job import Job
from experiments.runner.results import Results
from wumpus.support.progress import LoggedProgress
from wumpus.support.runtime import import_extra, worker_count

_CONNECT_SECONDS = 5
_WAIT_FOR_WORKERS_SECONDS = 60
_CHECK_WORKERS_EVERY_SECONDS = 5


class Cluster:
    """A connection to a Dask scheduler. If the cluster goes away, a ConnectionError says how."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._dask = import_extra("distributed", "dask")
        try:
            self._client: Any = self._dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"no Dask scheduler answers at {address}: {error}") from error
        if not self._has_workers():
            self.close()
            raise ValueError(f"the scheduler at {address} has no workers; start: dask worker {address}")
        self._next_check = time.monotonic() + _CHECK_WORKERS_EVERY_SECONDS

    def n_threads(self) -> int:
        """How many chunks the cluster can play at once."""
        return max(sum(self._client.nthreads().values()), 1)

    @contextmanager
    def playing(self, job: Job) -> Iterator[Callable[[range], Future[Results]]]:
        """Provide a function that submits a chunk of the job's trials, and clear up on the workers after."""
        token = uuid.uuid4().hex
        try:
            yield partial(self._client.get_executor(pure=False).submit, _play_on_worker, token, job)
        except self._dask.KilledWorker as error:
            raise ConnectionError(
                f"the Dask workers at {self._address} die whenever they play {job.name}; their logs say why"
            ) from error
        except Exception as error:
            # A client that loses its scheduler cancels every task, and then refuses calls in several ways.
            if isinstance(error, CancelledError | self._dask.comm.CommClosedError) or not self._is_connected:
                raise self._lost_scheduler() from error
            raise
        finally:
            if self._is_connected:
                with suppress(OSError):
                    self._client.run(_close_on_worker, token, on_error="ignore")

    def check_alive(self) -> None:
        """Raise a ConnectionError if the scheduler has gone, or all its workers. Dask would wait for ever."""
        if not self._is_connected:
            raise self._lost_scheduler()
        if time.monotonic() < self._next_check:
            return
        try:
            has_workers = self._has_workers()
        except OSError as error:
            raise self._lost_scheduler() from error
        if not has_workers:
            raise ConnectionError(
                f"the Dask scheduler at {self._address} has lost all its workers, "
                f"and none came within {_WAIT_FOR_WORKERS_SECONDS:g} s"
            )
        self._next_check = time.monotonic() + _CHECK_WORKERS_EVERY_SECONDS

    def close(self) -> None:
        """Disconnect. The cluster itself goes on."""
        self._client.close()

    @property
    def _is_connected(self) -> bool:
        return self._client.status == "running"

    def _has_workers(self) -> bool:
        """Whether the scheduler has a worker, or gets one in good time."""
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
        except (TimeoutError, self._dask.TimeoutError):
            return False
        return True

    def _lost_scheduler(self) -> ConnectionError:
        return ConnectionError(
            f"the connection to the Dask scheduler at {self._address} was lost: "
            "it has stopped or restarted, or the network is down"
        )


# The rest runs on a Dask worker. It has an executor for each job in progress, under that job's token.
_executors: dict[str, Executor] = {}
_chunks_in_play: Counter[str] = Counter()
_lock = threading.Lock()


def _play_on_worker(token: str, job: Job, trials: range) -> Results:
    with _lock:
        if token not in _executors:
            # A client that was killed never closed its executor. A live one would only have to open it again.
            for idle in [other for other in _executors if not _chunks_in_play[other]]:
                _close_on_worker(idle)
            _executors[token] = open_executor(job, worker_count(None), LoggedProgress())
        executor = _executors[token]
        _chunks_in_play[token] += 1
    try:
        return executor.play(trials)
    finally:
        with _lock:
            _chunks_in_play[token] -= 1


def _close_on_worker(token: str) -> None:
    if executor := _executors.pop(token, None):
        executor.close()
