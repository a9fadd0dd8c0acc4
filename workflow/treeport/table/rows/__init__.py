"""A file's rows as cells, with its header and its totals told from the data."""
