"""A file's rows as cells, and which of them are its header, subheaders or totals."""
