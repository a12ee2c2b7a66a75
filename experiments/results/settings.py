# MOVED
from experiments.runner.flags import flag_for, flags_of, rules_flags
