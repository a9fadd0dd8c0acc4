"""One function for each rule: it reads the inputs of its job, and writes the outputs.

Snakemake's own process imports these modules to name the functions, and never calls them. So they
import the large libraries inside the functions, and planning a run stays quick.
"""
