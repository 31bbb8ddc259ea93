from tmlrun.runner.loading import find_game as find_game  # MOVED
from tmlrun.runner.loading import find_game_for_flag as find_game_for_flag  # MOVED
from tmlrun.runner.loading import find_language as find_language  # MOVED
from tmlrun.runner.loading import game_names as game_names  # MOVED
from tmlrun.runner.loading import shared_settings as shared_settings  # MOVED
