"""The kinds of model, and how one is trained, searched and saved."""
