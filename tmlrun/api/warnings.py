from tmlrun.runner.loading import warnings_about as warnings_about  # MOVED
