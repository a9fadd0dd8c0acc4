"""Reads cells as numbers, dates and durations."""
