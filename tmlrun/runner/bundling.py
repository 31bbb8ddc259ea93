from tmlrun.runner.game import Bundling as Bundling  # MOVED
from tmlrun.runner.game import Carried as Carried  # MOVED
from tmlrun.runner.game import Contribution as Contribution  # MOVED
