"""Reads the config's table: the roles of its columns, its target, weights and times."""
