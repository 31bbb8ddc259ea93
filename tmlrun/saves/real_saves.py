from tmlrun.saves.journal import RealSaves as RealSaves  # MOVED
