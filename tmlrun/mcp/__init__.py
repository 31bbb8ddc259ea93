"""The MCP server: a thin layer of tools over what the command line calls."""
