"""The parts of benchmarks/faults.py. Nothing here imports tmlrun."""
