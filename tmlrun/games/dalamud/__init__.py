"""This package drives Final Fantasy XIV through the Dalamud plugin MCPforDalamud."""
