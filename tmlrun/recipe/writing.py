from tmlrun.recipe.document import format_yaml as as_yaml  # MOVED
from tmlrun.recipe.document import to_node as node_of  # MOVED

__all__ = ["as_yaml", "node_of"]  # MOVED
