"""Trains boosted trees, and tunes their hyperparameters."""
