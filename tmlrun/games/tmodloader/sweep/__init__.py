"""This package is `tmlrun sweep`: it lists a mod's content, and writes a recipe for each piece."""
