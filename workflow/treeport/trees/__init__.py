"""The engine: encode, grow, prune, predict and explain. It knows arrays, not files or frames."""
