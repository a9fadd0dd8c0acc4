"""A fitted model, and the parts that it carries to new rows."""
