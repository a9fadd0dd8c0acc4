"""The results in words, for the page and the terminal."""
