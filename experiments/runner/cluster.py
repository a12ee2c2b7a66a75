"""Playing on a Dask cluster. Each Dask worker keeps an executor, so trials run there just as they do here."""

from __future__ import annotations

import threading
import uuid
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from experiments.runner.executors import Executor, open_executor
from experiments.runner.job import Job
from experiments.runner.results import Results
from wumpus.support.extras import import_extra
from wumpus.support.parallel import worker_count
from wumpus.support.progress import LoggedProgress

_CONNECT_SECONDS = 5
_WAIT_FOR_WORKERS_SECONDS = 60


class Cluster:
    """A connection to a scheduler. Dask itself replays the chunks of a worker that is lost."""

    def __init__(self, address: str) -> None:
        distributed = import_extra("distributed", "dask")
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"no Dask scheduler answers at {address}: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
        except (TimeoutError, distributed.TimeoutError) as error:
            self.close()
            raise ValueError(
                f"the scheduler at {address} has no workers; start: dask worker {address}"
            ) from error
        self._executor = self._client.get_executor(pure=False)
        self._token = uuid.uuid4().hex

    def n_threads(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, job: Job, trials: range) -> Future[Results]:
        return self._executor.submit(_play_here, self._token, job, trials)

    def end_job(self) -> None:
        token, self._token = self._token, uuid.uuid4().hex
        with suppress(OSError):
            self._client.run(_close_here, token, on_error="ignore")

    def close(self) -> None:
        self._client.close()


# On a Dask worker: the executor of each job in progress, and how many chunks it is playing.
_executors: dict[str, Executor] = {}
_in_use: Counter[str] = Counter()
_lock = threading.Lock()


def _play_here(token: str, job: Job, trials: range) -> Results:
    with _lock:
        if token not in _executors:
            # A client that was killed never closed its executor. A live one would only have to open it again.
            for idle in [each for each in _executors if not _in_use[each]]:
                _close_here(idle)
            _executors[token] = open_executor(job, worker_count(None), LoggedProgress())
        executor = _executors[token]
        _in_use[token] += 1
    try:
        return executor.play(trials)
    finally:
        with _lock:
            _in_use[token] -= 1


def _close_here(token: str) -> None:
    if executor := _executors.pop(token, None):
        executor.close()
