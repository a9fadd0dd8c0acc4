"""`treeport.analyze`: a whole run from Python.

The run is the `treeport` command in a process of its own. Snakemake cannot start inside a
notebook's event loop, and it would change the logging and the working folder of its host.
"""

import html
import os
import shutil
import subprocess
import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pandas as pd
import pyarrow as pa
import yaml
from pandas.api.types import is_list_like
from pyarrow import parquet

from treeport import progress
from treeport.config import TABLES, Config, complete, require_table
from treeport.digests import read_json
from treeport.errors import InputError, system_failure
from treeport.estimators.docstrings import documented, documented_result
from treeport.estimators.loaded import LoadedModel, Table, load
from treeport.pipeline.plan import Plan
from treeport.records import as_builtins
from treeport.runtime.ledger import private_folder
from treeport.runtime.locks import ResultsLock
from treeport.table.frames import as_pandas, with_named_index
from treeport.table.rows.cells import as_arrow
from treeport.wording import sentence_case

_ERROR = "Error: "
_LINE_WIDTH = 60  # of the line of progress


class _Scratch:
    """A folder that lasts as long as this object. TemporaryDirectory would warn as it went."""

    def __init__(self) -> None:
        self.path = Path(mkdtemp(prefix="treeport-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@documented_result
class Analysis:
    """A finished run, as `analyze` returns it.

    In a notebook it shows its report; printed, it gives the summary. The report's links to other
    files work only when it is opened from the results folder.

    Attributes
    ----------
    metrics : dict
        The contents of `metrics.json` (docs/results.md).
    model : LoadedModel
        The recommended one of the `models`.
    models : dict
        Each saved model by its name. With `refit=True`, these are the refitted models.
    results : Path
        The results folder.

    Examples
    --------
    {run}
    >>> (run.results / "report.html").is_file()
    True
    >>> run.model is run.models["small"]
    True
    """

    def __init__(self, config: Config, scratch: _Scratch) -> None:
        plan = Plan(config, lambda: None)
        self.results: Path = plan.results.resolve()
        # All is read now, since a later run may write to the same folder.
        self.metrics: dict[str, Any] = read_json(self.results / "metrics.json")
        self.models: dict[str, LoadedModel] = {
            name: load(plan.final_model(name)) for name in plan.models
        }
        self.model: LoadedModel = self.models[self.metrics["recommended"]]
        self._page = (self.results / "report.html").read_text(encoding="utf-8")
        self._summary = plan.summary.read_text(encoding="utf-8")
        self._scratch = scratch

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scratch": None}

    def __repr__(self) -> str:
        return self._summary

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and scripts and the notebook's stay apart."""
        # Without a base, a link to one of the page's sections would load the notebook's address.
        page = self._page.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="treeport report" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
            'style="width: 100%; height: 720px; border: 0; background: white"></iframe>'
        )


def _write_frame(frame: pd.DataFrame, path: Path) -> None:
    """As Parquet, which keeps each column's type and every digit."""
    frame = with_named_index(frame)
    columns = [as_arrow(column) for _, column in frame.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table(columns, names=list(map(str, frame.columns))), path)


@contextmanager
def _as_files(frames: dict[Path, pd.DataFrame]) -> Iterator[None]:
    """The copies last only for the run, and its errors speak of the frames."""
    try:
        for path, frame in frames.items():
            _write_frame(frame, path)
        yield
    except InputError as error:
        message = str(error)
        for path in frames:
            for name in (str(path), path.name):
                message = message.replace(name, f"the `{path.stem.removesuffix('_frame')}` frame")
        raise InputError(sentence_case(message)) from None
    finally:
        for path in frames:
            path.unlink(missing_ok=True)


def _is_watched() -> bool:
    """Whether standard output goes to a terminal or a notebook's cell, not a pipe or a file."""
    return progress.is_wanted(sys.stdout) or type(sys.stdout).__module__.startswith("ipykernel")


def _follow(lines: Iterable[str], shows_progress: bool) -> str:
    """Shows each line of progress in the place of the last. Returns all else that the run said."""
    said = ""
    for line in lines:
        if not (shows_progress and line.startswith("  ") and _ERROR not in said):
            said += line
        else:
            print(f"\r{line.strip()[:_LINE_WIDTH]:{_LINE_WIDTH}}", end="", flush=True)
    if shows_progress:
        print(f"\r{'':{_LINE_WIDTH}}\r", end="", flush=True)
    return said


def _run(config_file: Path, folder: Path, cores: int | None, shows_progress: bool) -> None:
    command = [sys.executable, "-P", "-m", "treeport.cli", "run", "--configfile", str(config_file)]
    with subprocess.Popen(
        command + ([f"--cores={cores}"] if cores else []),
        cwd=folder,
        env=os.environ | {"PYTHONIOENCODING": "utf-8", progress.ALWAYS: str(int(shows_progress))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            said = _follow(process.stderr or [], shows_progress)
        except BaseException:  # such as the notebook's stop button; the workers end with the run
            process.kill()
            raise
    if process.returncode:
        _, is_explained, message = f"\n{said}".partition(f"\n{_ERROR}")
        if is_explained:
            raise InputError(message.strip())
        raise RuntimeError(f"The run stopped with status {process.returncode}.\n{said}")


@documented
def analyze(
    data: Table, target: str, *, cores: int | None = None, verbose: bool = True, **config: Any
) -> Analysis:
    """Run the whole workflow, as `treeport run` does, in a separate process.

    Parameters
    ----------
    data : data frame, str or Path
        A pandas or polars frame, an Arrow table, or a file's path. A frame's index counts as a
        column if it has a name.
    target : str
        The name of the column to predict.
    cores : int
        The most cores to use. None is all of them.
    verbose : bool
        Whether to print the summary and, in a notebook or on a terminal, the progress.
    **config : any
        The config's other keys (docs/config.md). `test` and `predict` may be frames too.

    Returns
    -------
    Analysis
        The report, the scores and the models.

    Raises
    ------
    InputError
        For bad input, or while another run is writing to the same `results`.

    Notes
    -----
    Without `results`, the files go to a temporary folder that is deleted with the returned
    object. With it, a later call repeats only the steps whose data or settings have changed.

    Examples
    --------
    {run}
    >>> run.metrics["recommended"]
    'small'
    >>> run.model.predict(X).shape
    (442,)
    """
    if cores is not None and not (isinstance(cores, int) and cores > 0):
        raise InputError(f"`cores` must be a whole number above 0, not {cores!r}.")
    if is_list_like(target):
        raise InputError("`target` must be the name of a column of the table, not its values.")
    scratch = _Scratch()
    given = {"data": data, "target": target, **config}
    # Snakemake keeps its records in the working folder. Results that stay are run from the user's,
    # as the command would run them, so that either finds what the other has done.
    is_kept = given.get("results") is not None
    results = Path(str(given["results"])) if is_kept else scratch.path / "results"
    frames = {}
    for key in TABLES:
        table = as_pandas(given.get(key))
        if isinstance(table, pd.DataFrame):
            given[key] = private_folder(results) / "frames" / f"{key}_frame.parquet"
            frames[given[key]] = table
        elif isinstance(table, str | Path):
            require_table(table, f"`{key}` names")
            given[key] = table if is_kept else Path(table).absolute()
        elif table is not None:
            raise InputError(
                f"`{key}` must be a data frame or a file's path, "
                f"not a {type(table).__module__}.{type(table).__name__}."
            )
    given = as_builtins(given | {"results": results})
    completed, config_file = complete(given), scratch.path / "config.yaml"
    config_file.write_text(yaml.safe_dump(given, sort_keys=False), encoding="utf-8")
    try:
        # The run takes the usual lock. This one also covers writing the frames before it.
        with ResultsLock(results, "analyze.lock").held(), _as_files(frames):
            _run(config_file, Path() if is_kept else scratch.path, cores, verbose and _is_watched())
            with ResultsLock(results).held():
                analysis = Analysis(completed, scratch)
    except OSError as error:
        raise InputError(system_failure(error)) from error
    if verbose:
        progress.show(analysis)
    return analysis
