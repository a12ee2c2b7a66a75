# MOVED
from experiments.submissions.user_agent import PROGRAM_PREFIX, UserAgent
from experiments.runner.job import sources_of as user_agents
