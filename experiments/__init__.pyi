from .analysis.comparison import compare as compare
from .analysis.plots.distributions import plot_cdf as plot_cdf
from .analysis.plots.distributions import plot_scores as plot_scores
from .analysis.plots.means import plot_means as plot_means
from .analysis.plots.means import plot_sweep as plot_sweep
from .analysis.plots.means import plot_timing as plot_timing
from .analysis.plots.shares import plot_estimates as plot_estimates
from .analysis.plots.shares import plot_outcomes as plot_outcomes
from .analysis.tables import summarize as summarize
from .decisions.grading import grade as grade
from .exact.score import expected_score as expected_score
from .interactive.widget import play as play
from .results.load import load as load
from .runner.failures import AgentError as AgentError
from .runner.seeds import trial_game as trial_game
from .study import run_sweep as run_sweep
from .study import run_trials as run_trials

__version__: str
