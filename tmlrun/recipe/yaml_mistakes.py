from tmlrun.recipe.document import add_look_alike_detail as add_look_alike_detail  # MOVED
