"""Simple predictors that a model has to beat. They are scored, but never saved."""
