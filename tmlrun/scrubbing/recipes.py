from tmlrun.scrubbing.scrubber import learn_recipes as learn_recipes  # MOVED
from tmlrun.scrubbing.scrubber import scrub_recipe as scrub_recipe  # MOVED
from tmlrun.scrubbing.scrubber import scrubber_for_recipe as scrubber_for_recipe  # MOVED
