"""Reads a file, types its columns, learns a cleaning and applies it."""
