from tmlrun.games.tmodloader.launching.set_up_games import (
    control_run_signatures as control_run_signatures,  # MOVED
)
