"""The results for a reader: sentences, figures and the page."""
