"""Playing on a Dask cluster. Each Dask worker keeps a bench, so trials run there just as they do here."""

from __future__ import annotations

import threading
import uuid
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from experiments._run.bench import Bench, open_bench
from experiments._run.job import Job
from experiments._run.results import Results
from wumpus._extras import import_extra
from wumpus._work import no_progress, worker_count

_CONNECT_SECONDS = 5
_WAIT_FOR_WORKERS_SECONDS = 60


class Cluster:
    """A connection to a scheduler. Dask itself replays the stretches of a worker that is lost."""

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


# On a Dask worker: the bench of each job in progress, and how many stretches it is playing.
_benches: dict[str, Bench] = {}
_in_use: Counter[str] = Counter()
_lock = threading.Lock()


def _play_here(token: str, job: Job, trials: range) -> Results:
    with _lock:
        if token not in _benches:
            # A client that was killed never closed its bench. A live one would only have to open it again.
            for idle in [each for each in _benches if not _in_use[each]]:
                _close_here(idle)
            _benches[token] = open_bench(job, worker_count(None), no_progress)
        bench = _benches[token]
        _in_use[token] += 1
    try:
        return bench.play(trials)
    finally:
        with _lock:
            _in_use[token] -= 1


def _close_here(token: str) -> None:
    if bench := _benches.pop(token, None):
        bench.close()
