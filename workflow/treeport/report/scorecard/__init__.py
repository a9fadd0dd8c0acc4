"""A scorecard on the page."""
