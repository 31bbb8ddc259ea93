from tmlrun.recipe.project import RECIPES_FOLDER as RECIPES  # MOVED

__all__ = ["RECIPES"]  # MOVED
