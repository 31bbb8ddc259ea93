from tmlrun.recipe.project import RECIPE_SUFFIXES as SUFFIXES  # MOVED
from tmlrun.recipe.project import allowed_folder_of as project_of  # MOVED
from tmlrun.recipe.project import find_recipes as find_recipes  # MOVED
from tmlrun.recipe.project import resolve_named_file as file_beside  # MOVED
from tmlrun.user_files import display_path as shown  # MOVED

__all__ = ["SUFFIXES", "file_beside", "find_recipes", "project_of", "shown"]  # MOVED
