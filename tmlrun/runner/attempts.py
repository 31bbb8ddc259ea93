from tmlrun.runner.suite import Retries as Retries  # MOVED
