"""How large a recipe may be. Recipes arrive from strangers, so each limit is checked early."""

FILE_BYTES = 128 * 1024
INCLUDED_BYTES = 1024 * 1024
"""Comments and mistakes take time to read, but count as no values."""
STEPS = 10_000
VALUES = 100_000
NESTING = 32
EXPRESSION_BYTES = 4 * 1024
COMPUTED_BYTES = 1024 * 1024
LARGEST = 1e300
REPEATS = 100_000
MATRIX_CASES = 1_000
WORK_BYTES = 16 * 1024 * 1024
"""What one step's expressions may work through, and what all vars together may hold."""
CHARACTERS_PER_VALUE = 16
"""Long text counts as several values, or an alias of it would cost far more than it counts."""
PROBLEMS = 100
"""The search for a recipe's problems ends here, since each suggestion takes time."""
UNREADABLE_BYTES = 64 * 1024
"""It also ends after this much of includes that aren't valid YAML, whose values go uncounted."""
