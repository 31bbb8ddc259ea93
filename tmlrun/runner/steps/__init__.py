"""The steps of every game."""

from tmlrun.recipe.step import Step, words_in
from tmlrun.runner.steps import checks, flow, waiting

COMMON_STEPS = words_in(Step, checks, waiting, flow)
