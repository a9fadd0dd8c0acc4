"""A single tree as a picture and as the page's list."""
