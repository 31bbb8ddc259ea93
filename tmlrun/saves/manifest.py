from tmlrun.saves.snapshots import Snapshot as Snapshot  # MOVED
from tmlrun.saves.snapshots import Unusable as Unusable  # MOVED
