"""Nested cross-validation, and its out-of-fold predictions."""
