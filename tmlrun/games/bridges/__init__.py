"""What games have in common that are driven through a mod's HTTP server, its bridge."""
