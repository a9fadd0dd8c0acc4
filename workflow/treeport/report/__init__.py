"""Figures, rules, SQL and the page."""
