"""Checks a saved model on later rows: their scores, and drift in their columns."""
