"""A model in forms that other programs read: SQL, Graphviz dot and predictions."""
