"""scikit-learn classes, the search and saved models: thin layers over the engine."""
