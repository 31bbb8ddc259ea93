"""This package holds the commands that every game shares. They parse, call and print."""
