"""Grows the trees of CART, ID3, C4.5 and forests, each node by its exact best split."""
