"""Chooses a model's calibration, cut-off and range from out-of-fold predictions."""
