from tmlrun.interrupts import uninterrupted as uninterrupted  # MOVED
