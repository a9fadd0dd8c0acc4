"""A reader for each format of file. `detect.open_grid` chooses among them."""
