from tmlrun.recipe.expressions.evaluate import evaluate_vars as evaluate_vars  # MOVED
from tmlrun.recipe.expressions.evaluate import expressions_in as expressions_in  # MOVED
from tmlrun.recipe.expressions.evaluate import substitute as substitute  # MOVED
