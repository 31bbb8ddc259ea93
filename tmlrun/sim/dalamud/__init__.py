"""A small simulated FFXIV behind the tools of MCPforDalamud."""
