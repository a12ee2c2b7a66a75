# MOVED
from wumpus.support.runtime import MAX_WORKERS, thread_pool, worker_count
