"""Trains a scorecard: a few steps for each column, whose points add up."""
