"""Decides each column's type, and turns its cells into the engine's numbers."""
