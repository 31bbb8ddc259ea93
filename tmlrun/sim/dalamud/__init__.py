"""This package simulates a small FFXIV behind the tools of MCPforDalamud."""
