from tmlrun.processes.keeper import scratch_folder as scratch_folder  # MOVED
