"""Compares the names of columns, categories and classes."""
