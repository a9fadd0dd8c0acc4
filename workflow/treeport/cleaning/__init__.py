"""Transforms of typed columns: each is learned from training rows, applied, and written as SQL."""
