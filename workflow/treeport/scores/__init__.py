"""Scores and decisions on plain arrays."""
