"""This package is the MCP server, with the tools that every game shares."""
