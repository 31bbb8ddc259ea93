"""This package is shared by games that are driven through a bridge: a mod's HTTP server."""
