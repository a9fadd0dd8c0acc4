"""One function for each rule: it reads the files of its job, and writes the others."""
