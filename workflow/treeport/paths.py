"""Where the workflow's own files are: beside the package in a checkout, inside it in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(PROJECT / "Snakefile")
SCHEMAS = PROJECT / "workflow" / "schemas"
