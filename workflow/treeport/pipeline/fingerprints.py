"""What each step's result depends on, as hashes. Snakemake reruns a step when its hash changes."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from treeport.config import Config, require_file
from treeport.digests import digest, file_digest
from treeport.paths import PACKAGE, SCHEMAS

_LIBRARIES = [
    "chardet", "clevercsv", "fonttools", "jinja2", "matplotlib", "numba", "numpy", "pandas",
    "pillow", "pyarrow", "python-calamine", "scikit-learn", "scipy", "snakemake",
]  # fmt: skip
# Only later steps read these. Any other key counts as shaping the dataset, and so everything.
_AFTER_THE_DATASET = ("labels", "refit", "because", "search", "cv", "models")
# These say where and how a run works, and change none of its bytes.
_NO_EFFECT = ("results", "cluster", "checks")


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def _code(*patterns: str) -> str:
    files = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return digest([(path.relative_to(PACKAGE).as_posix(), file_digest(path)) for path in files])


def input_digests(config: Config) -> dict[str, dict[str, str]]:
    inputs: dict[str, dict[str, str]] = {}
    for key in ("data", "predict"):
        if key in config:
            require_file(config[key], f"`{key}` names")
            inputs[key] = {"name": Path(config[key]).name, "sha256": file_digest(config[key])}
    return inputs


def portable(config: Config) -> dict[str, Any]:
    """The settings that shape the results, without any path of this machine."""
    return {
        key: value for key, value in config.items() if key not in (*_NO_EFFECT, "data", "predict")
    }


class Fingerprints:
    def __init__(self, config: Config) -> None:
        self.config, self.inputs = config, input_digests(config)
        schemas = [file_digest(path) for path in sorted(SCHEMAS.glob("*.yaml"))]
        layers = (
            "trees",
            "scores",
            "table",
            "cleaning",
            "dataset",
            "models",
            "evaluate",
            "explain",
            "pipeline/steps",
        )
        computing = _code("*.py", *(f"{layer}/*.py" for layer in layers))
        settings = {
            key: value for key, value in portable(config).items() if key not in _AFTER_THE_DATASET
        }
        data = self.inputs["data"]["sha256"]
        self.dataset = digest(computing, schemas, library_versions(), data, settings)
        self.wording = digest(
            self.dataset, _code("export/*.py", "report/*.py", "report/templates/*")
        )
        self.pictures = digest(self.wording, config["labels"])
        self.curves = digest(self.pictures, list(config["models"]))
        self.everything = digest(
            self.wording, _code("pipeline/*.py"), self.inputs, portable(config)
        )

    def model(self, wildcards: Any) -> str:
        return digest(self.dataset, self.config["models"][wildcards.model], self.config["search"])

    def scores(self, wildcards: Any) -> str:
        return digest(self.model(wildcards), self.config["cv"])

    def predictions(self, wildcards: Any) -> str:
        return digest(
            self.wording, self.inputs.get("predict"), self.config["refit"], self.config["because"]
        )
