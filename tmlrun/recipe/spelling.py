from tmlrun.recipe.compiler import keys_beside as keys_beside  # MOVED

__all__ = ["keys_beside"]  # MOVED
