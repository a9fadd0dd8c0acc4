"""Splits, leak checks, scores, intervals and importances."""
