"""Jinja2 parses expressions, and this package evaluates them strictly, from an allow-list."""
