"""Which columns the models get: derived columns, and the checks for leaks."""
