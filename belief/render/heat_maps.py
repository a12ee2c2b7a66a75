# MOVED
from belief.views import HEAT_MAPS, felt_picture, heat_picture, percent
