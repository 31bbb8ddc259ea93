"""This package removes secrets and personal details from all that is meant to be shared."""
