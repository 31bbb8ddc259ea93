from tmlrun.recipe.fields import TICKS_PER_SECOND as TICKS_PER_SECOND  # MOVED
from tmlrun.recipe.fields import Duration as Duration  # MOVED
from tmlrun.recipe.fields import DurationOrZero as DurationOrZero  # MOVED
from tmlrun.recipe.fields import TimeLength as Length  # MOVED

__all__ = ["TICKS_PER_SECOND", "Duration", "DurationOrZero", "Length"]  # MOVED
