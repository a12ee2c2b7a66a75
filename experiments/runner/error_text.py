# MOVED
from experiments.runner.failures import describe_failure
