"""This package loads and runs recipes for the command line, pytest, MCP and Python programs."""
