from tmlrun.games.tmodloader.project.changes import ignore_file as ignore_file  # MOVED
from tmlrun.games.tmodloader.project.changes import ignore_results as ignore_results  # MOVED
