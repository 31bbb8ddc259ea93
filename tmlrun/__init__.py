"""Test a running game with declarative YAML recipes."""

__version__ = "0.1.0"
