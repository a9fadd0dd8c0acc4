"""A reader for each format of file. `detect.open_raw_table` chooses among them."""
