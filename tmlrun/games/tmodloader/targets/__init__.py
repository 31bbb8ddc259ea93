"""A target is the game that answers a scenario: a launched, a reused or an attached one."""
