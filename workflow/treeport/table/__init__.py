"""Reads a file into typed columns, and writes CSV."""
