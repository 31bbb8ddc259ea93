from tmlrun.games.tmodloader.faults.judge import HangDetector as HangDetector  # MOVED
from tmlrun.games.tmodloader.faults.judge import RepeatDetector as RepeatDetector  # MOVED
