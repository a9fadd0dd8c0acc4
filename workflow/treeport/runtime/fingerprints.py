"""Hashes of the tables, code and libraries, so that Snakemake reruns a step if they change."""

from functools import cache
from importlib.metadata import version
from typing import Any

from treeport.config import Config, monotone_constraints
from treeport.digests import digest, file_digest
from treeport.paths import PACKAGE, SCHEMAS
from treeport.runtime.tables import Tables

_LIBRARIES = [
    "chardet", "clevercsv", "fonttools", "jinja2", "liac-arff", "matplotlib", "msgspec", "numba",
    "numpy", "pandas", "pillow", "pyarrow", "pyreadstat", "python-calamine", "scikit-learn",
    "scipy", "snakemake", "sqlglot",
]  # fmt: skip
_COMPUTING = [
    "trees", "scores", "table", "cleaning", "dataset", "models", "evaluate", "explain",
    "pipeline/steps",
]  # fmt: skip
# Only later steps read these. Any other key counts as shaping the dataset, and so everything.
_AFTER_THE_DATASET = (
    "labels", "refit", "because", "search", "cv", "models", "use", "predict", "decision",
)  # fmt: skip


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def _code(*patterns: str) -> str:
    files = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return digest([(path.relative_to(PACKAGE).as_posix(), file_digest(path)) for path in files])


class Fingerprints:
    """Snakemake calls the methods when it needs a rule's `params`, by when the tables exist."""

    def __init__(self, config: Config, tables: Tables) -> None:
        self._tables, settings = tables, config.portable()
        schemas = [file_digest(path) for path in sorted(SCHEMAS.glob("*.yaml"))]
        code = _code(
            "*.py", "export/cleaned_rows.py", *(f"{layer}/**/*.py" for layer in _COMPUTING)
        )
        early = {key: one for key, one in settings.items() if key not in _AFTER_THE_DATASET}
        constraints = monotone_constraints(config)
        self._computing = digest(code, schemas, library_versions(), early, constraints)
        self._presenting = _code("export/**/*.py", "report/**/*.py", "report/templates/**/*.*")
        planning = _code("pipeline/*.py", "runtime/*.py")
        self.all_but_the_tables = digest(self._computing, self._presenting, planning, settings)

    def of_dataset(self, wildcards: Any) -> str:
        """The tables and settings that shape the dataset, and all code that computes."""
        early = [key for key in self._tables.paths if key not in _AFTER_THE_DATASET]
        return digest(self._computing, list(map(self._tables.digest, early)))

    def of_presentation(self, wildcards: Any) -> str:
        """The same, and the code that draws and writes."""
        return digest(self.of_dataset(wildcards), self._presenting)

    def of_predictions(self, wildcards: Any) -> str:
        return digest(self.of_presentation(wildcards), self._tables.digest("predict"))

    def of_everything(self, wildcards: Any) -> str:
        tables = [(path.name, self._tables.digest(key)) for key, path in self._tables.paths.items()]
        return digest(self.all_but_the_tables, tables)
