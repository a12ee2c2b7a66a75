# MOVED
from experiments.submissions.folders import read_class as find_submissions
