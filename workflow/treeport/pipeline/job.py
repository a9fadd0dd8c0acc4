"""Runs one step so that its files appear whole or not at all."""

import shutil
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from treeport.config import Config
from treeport.digests import table_digest
from treeport.errors import InputError, system_failure
from treeport.paths import table_files
from treeport.pipeline.ledger import Ledger, private_folder
from treeport.pipeline.steps import step_module
from treeport.progress import listening

if TYPE_CHECKING:
    from treeport.records import Record

_NEWS_EVERY = 0.3  # seconds


@dataclass(frozen=True)
class Job:
    """All that a step is given."""

    step: str  # module.function in treeport.pipeline.steps
    config: Config
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    wildcards: dict[str, str]
    threads: int
    log: Path
    tables: dict[str, str]  # the hash that each table must have, by its key in the config
    extra: dict[str, object]
    news: Path | None = None  # where it notes how far it has come, if anyone is looking

    @property
    def compiling_mark(self) -> Path:
        """It exists once any step of this run has had to compile kernels."""
        return drafts_folder(Path(self.config["results"])) / "compiling"

    def done(self) -> float:
        """The proportion that the step, in another process, has last noted."""
        with suppress(OSError, ValueError):  # it has noted none, or is writing
            return float(self.news.read_text()) if self.news else 0.0
        return 0.0

    @property
    def model(self) -> str:
        return self.wildcards["model"]

    @property
    def title(self) -> str:
        return " ".join(
            [self.step.split(".")[1].replace("_", " "), *list(self.wildcards.values())[:1]]
        )

    def input(self, name: str) -> Path:
        return self.inputs[name][0]

    def record(self, name: str, kind: type["Record"]) -> "Record":
        return next(iter(self.records(name, kind).values()))

    def records(self, name: str, kind: type["Record"]) -> dict[str, "Record"]:
        """An input that has one file for each model, by the model's name."""
        from treeport.records import read_record  # Snakemake's own process needs no numpy

        return {path.parent.name: read_record(path, kind) for path in self.inputs[name]}

    @property
    def part(self) -> tuple[int, int]:
        """Which part of work that several jobs share is this one's, and of how many."""
        return int(self.wildcards["part"]), int(self.wildcards["parts"])

    def execute(self) -> str | None:
        """Returns what to tell the user if the step failed."""
        results = Path(self.config["results"])
        try:
            drafts_folder(results).mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=drafts_folder(results), ignore_cleanup_errors=True) as name:
                message, logged = self._attempt(Path(name))
                Path(name, "log").write_text(f"{logged}\n", encoding="utf-8")
                Ledger(results).put(Path(name, "log"), self.log)
            return message
        except (OSError, MemoryError) as error:
            return system_failure(error)

    def _attempt(self, folder: Path) -> tuple[str | None, str]:
        """What to tell the user, and what to log."""
        started = time.time()
        try:
            _run(self, folder)
        except InputError as error:
            return str(error), str(error)
        except (OSError, MemoryError):
            raise
        except Exception as error:
            message = f"The step '{self.title}' met a fault in treeport: {error!r}. See {self.log}."
            return message, traceback.format_exc()
        return None, f"{self.step} took {time.time() - started:.3f} s"


def drafts_folder(results: Path) -> Path:
    return private_folder(results) / "drafts"


@contextmanager
def _reading_copies(job: Job, folder: Path) -> Iterator[Config]:
    """The config, naming copies of the tables: nobody edits those between the hash and the read."""
    copies = {key: str(folder / key / Path(job.config[key]).name) for key in job.tables}
    for key, copy in copies.items():
        table = Path(job.config[key])
        for file in table_files(table):
            place = copy / file.relative_to(table)
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, place)
        if table_digest(copy) != job.tables[key]:
            raise InputError(f"{job.config[key]} changed during the run. Run the same command.")
    try:
        yield job.config | copies
    except InputError as error:
        message = str(error)
        for key, copy in copies.items():
            message = message.replace(copy, job.config[key])
        raise InputError(message) from None


@contextmanager
def _noting_progress(path: Path | None) -> Iterator[None]:
    if path is None:
        yield
        return
    last = time.monotonic()

    def note(done: float) -> None:
        nonlocal last
        if time.monotonic() - last > _NEWS_EVERY:
            path.write_text(repr(float(done)))
            last = time.monotonic()

    try:
        with listening(note):
            yield
    finally:
        path.unlink(missing_ok=True)


def _run(job: Job, folder: Path) -> None:
    drafts = {name: folder / path.name for name, path in job.outputs.items()}
    module, function = job.step.split(".")
    step = getattr(step_module(module), function)
    with _reading_copies(job, folder) as config, _noting_progress(job.news):
        step(replace(job, config=config, outputs=drafts))
    ledger = Ledger(Path(job.config["results"]))
    for name, path in job.outputs.items():
        ledger.put(drafts[name], path)
