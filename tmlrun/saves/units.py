from tmlrun.saves.snapshots import Unit as Unit  # MOVED
from tmlrun.saves.snapshots import require_reachable as require_reachable  # MOVED
from tmlrun.saves.snapshots import stays_inside as stays_inside  # MOVED
