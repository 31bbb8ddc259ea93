from tmlrun.reports.tally import SIMULATOR as SIMULATOR  # MOVED
from tmlrun.reports.tally import STAND_IN as STAND_IN  # MOVED
from tmlrun.reports.tally import Substitute as Substitute  # MOVED
from tmlrun.reports.tally import substitute_in as substitute_in  # MOVED
