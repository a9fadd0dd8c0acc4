"""metrics.json: all models side by side, and the one that is recommended."""
