from tmlrun.games.tmodloader.launching.real_saves import SaveFinder as SaveFinder  # MOVED
from tmlrun.games.tmodloader.launching.set_up_games import (
    DEFAULT_STALL_SECONDS as DEFAULT_STALL_SECONDS,  # MOVED
)
from tmlrun.games.tmodloader.launching.set_up_games import SaveFactory as SaveFactory  # MOVED
from tmlrun.games.tmodloader.launching.set_up_games import (
    judge_generation_logs as judge_generation_logs,  # MOVED
)
