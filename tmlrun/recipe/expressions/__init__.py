"""Jinja2 parses expressions; they are evaluated here, strictly and from an allow-list."""
