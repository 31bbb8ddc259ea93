from tmlrun.games.tmodloader.faults.judge import Judge

Trouble = Judge
