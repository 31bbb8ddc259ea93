from tmlrun.runner.game import Context as Context  # MOVED
