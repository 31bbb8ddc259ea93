from tmlrun.scrubbing.scrubber import scrub_logs as scrub_logs  # noqa # MOVED
from tmlrun.scrubbing.scrubber import scrub_event as scrubbed_event  # MOVED

__all__ = ["scrubbed_event"]  # MOVED
from tmlrun.scrubbing.scrubber import learn_event as learn_event  # MOVED
