"""`clean.derive`: columns made by row-wise SQL expressions."""
