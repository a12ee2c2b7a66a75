# MOVED
from experiments.results.theseus import write_output, write_score_list
