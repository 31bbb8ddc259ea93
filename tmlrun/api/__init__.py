"""Loading and running recipes: what the command line, pytest and Python programs all call."""
