"""This package writes the reports of a run from its events, and reads stored runs back."""
