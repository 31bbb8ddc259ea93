from tmlrun.runner.driver import Answer as Answer  # MOVED
from tmlrun.runner.driver import Pause as Pause  # MOVED
from tmlrun.runner.driver import Pausing as Pausing  # MOVED
