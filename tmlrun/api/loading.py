from tmlrun.runner.loading import load_recipes as load_recipes  # MOVED
