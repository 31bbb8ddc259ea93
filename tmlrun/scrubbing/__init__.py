"""Takes secrets and personal details out of everything that is meant to be shared."""
