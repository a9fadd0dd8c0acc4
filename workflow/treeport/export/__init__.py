"""Writes a model and its results for other programs: SQL, Graphviz dot, CSV and Parquet."""
