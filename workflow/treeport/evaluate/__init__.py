"""How good a model is: intervals, cross-validation and comparisons."""
