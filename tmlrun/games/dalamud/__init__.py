"""Final Fantasy XIV, through the HTTP server of the Dalamud plugin MCPforDalamud."""
