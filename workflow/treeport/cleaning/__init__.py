"""Derived columns and transforms: each is learned, applied to rows and written as SQL."""
