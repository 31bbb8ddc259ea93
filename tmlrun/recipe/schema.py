from tmlrun.recipe.reference import recipe_schema as recipe_schema  # MOVED

__all__ = ["recipe_schema"]  # MOVED
