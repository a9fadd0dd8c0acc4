"""What the Snakefile needs to plan a run, launch its steps and check the results."""
