# MOVED
from wumpus.trial_rules import WORLD_SETTINGS as DEALING
from wumpus.trial_rules import all_settled, as_told, drawn, is_drawn, settled
from wumpus.trial_rules import world_settings as settings_that_deal
