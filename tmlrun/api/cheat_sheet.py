from tmlrun.recipe.reference import format_cheat_sheet as cheat_sheet  # MOVED

__all__ = ["cheat_sheet"]  # MOVED
