from tmlrun.reports.wiring import FanOut as FanOut  # MOVED
