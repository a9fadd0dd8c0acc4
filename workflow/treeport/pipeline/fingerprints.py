"""What each step's result depends on, as hashes. Snakemake reruns a step when its hash changes."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from treeport.config import TABLES, Config, monotone_constraints
from treeport.digests import digest, file_digest
from treeport.paths import PACKAGE, SCHEMAS
from treeport.pipeline.outputs import Output
from treeport.pipeline.tables import Tables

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
# These say where and how a run works, and change none of its bytes.
_NO_EFFECT = ("results", "cluster", "checks")


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def _code(*patterns: str) -> str:
    files = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return digest([(path.relative_to(PACKAGE).as_posix(), file_digest(path)) for path in files])


def portable(config: Config) -> dict[str, Any]:
    """The settings that shape the results, without any path of this machine."""
    return {key: value for key, value in config.items() if key not in (*_NO_EFFECT, *TABLES)}


class Fingerprints:
    """Snakemake calls the methods when it needs a rule's `params`, by when the tables exist."""

    def __init__(self, config: Config, tables: Tables) -> None:
        self._config, self._tables = config, tables
        schemas = [file_digest(path) for path in sorted(SCHEMAS.glob("*.yaml"))]
        code = _code("*.py", *(f"{layer}/**/*.py" for layer in _COMPUTING))
        early = {key: one for key, one in portable(config).items() if key not in _AFTER_THE_DATASET}
        self._computing = digest(
            code, schemas, library_versions(), early, monotone_constraints(config)
        )
        self._wording = _code("export/**/*.py", "report/**/*.py", "report/templates/*")
        # All but the tables.
        self.settings = digest(
            self._computing, self._wording, _code("pipeline/*.py"), portable(config)
        )

    def _with_dataset(self, *more: object) -> str:
        early = [key for key in self._tables.paths if key not in _AFTER_THE_DATASET]
        return digest(self._computing, list(map(self._tables.digest, early)), *more)

    def dataset(self, wildcards: Any) -> str:
        return self._with_dataset()

    def model(self, wildcards: Any) -> str:
        return self._with_dataset(self._config["models"][wildcards.model], self._config["search"])

    def folds(self, wildcards: Any) -> str:
        return digest(self.model(wildcards), self._config["cv"])

    def decision(self, wildcards: Any) -> str:
        return digest(self.folds(wildcards), self._config.get("decision"))

    def predictions(self, wildcards: Any) -> str:
        settings = self._config["refit"], self._config["because"]
        return self._with_dataset(self._wording, self._tables.digest("predict"), settings)

    def output(self, entry: Output) -> Callable[[Any], str]:
        labels = self._config["labels"] if entry.is_figure else None
        order = None if entry.is_per_model else list(self._config["models"])
        return lambda wildcards: self._with_dataset(self._wording, labels, order)

    def everything(self, wildcards: Any) -> str:
        paths = self._tables.paths
        return digest(self.settings, [(paths[key].name, self._tables.digest(key)) for key in paths])
