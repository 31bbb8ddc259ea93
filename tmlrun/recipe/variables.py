from tmlrun.recipe.scenario import Variables as Variables  # MOVED

__all__ = ["Variables"]  # MOVED
