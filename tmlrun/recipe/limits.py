"""How large a recipe may be. Recipes arrive from strangers, so each limit is checked early."""

FILE_BYTES = 128 * 1024
STEPS = 10_000
VALUES = 100_000
NESTING = 32
EXPRESSION_BYTES = 4 * 1024
COMPUTED_BYTES = 1024 * 1024
REPEATS = 100_000
MATRIX_CASES = 1_000
