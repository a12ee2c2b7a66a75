# MOVED
from experiments.decisions.replay import history_record
