from tmlrun.saves.snapshots import BEFORE_RUN as BEFORE_RUN  # MOVED
from tmlrun.saves.snapshots import UNDO as UNDO  # MOVED
from tmlrun.saves.snapshots import check_label as check_label  # MOVED
from tmlrun.saves.snapshots import check_spelling as check_spelling  # MOVED
