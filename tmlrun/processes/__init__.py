"""This package starts programs, and makes sure that they end when tmlrun does."""
