from .making import make_quiz as make_quiz
from .plots import plot_accuracy as plot_accuracy
from .plots import plot_calibration as plot_calibration
from .questions import read_quiz as read_quiz
from .scoring import compare_models as compare_models
from .scoring import mark_answers as mark_answers
from .scoring import score_quiz as score_quiz
