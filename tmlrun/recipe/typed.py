from tmlrun.recipe.loader import TypedStep as TypedStep  # MOVED
from tmlrun.recipe.loader import load_typed_expression as read_expression  # MOVED
from tmlrun.recipe.loader import load_typed_steps as read_steps  # MOVED
from tmlrun.recipe.loader import looks_like_steps as is_steps  # MOVED

__all__ = ["TypedStep", "is_steps", "read_expression", "read_steps"]  # MOVED
