from tmlrun.recipe.scenario import Instruction as Instruction  # MOVED
from tmlrun.recipe.scenario import walk_instructions as all_of  # MOVED

__all__ = ["Instruction", "all_of"]  # MOVED
