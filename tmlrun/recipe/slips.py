from tmlrun.recipe.yaml_mistakes import add_look_alike_detail as with_look_alike  # MOVED

__all__ = ["with_look_alike"]  # MOVED
