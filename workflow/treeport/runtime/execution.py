"""Runs one step so that its files appear whole or not at all."""

import shutil
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from treeport.config import Config
from treeport.digests import table_digest
from treeport.errors import InputError, system_failure
from treeport.paths import table_files
from treeport.pipeline.steps.data import clean
from treeport.pipeline.steps.job import Job
from treeport.progress import listening
from treeport.runtime.ledger import Ledger, drafts_folder

_SECONDS_BETWEEN_NOTES = 0.3


def execute(job: Job) -> str | None:
    """Returns what to tell the user if the step failed."""
    results = Path(job.config.results)
    try:
        drafts_folder(results).mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=drafts_folder(results), ignore_cleanup_errors=True) as name:
            message, logged = _attempt(job, Path(name))
            Path(name, "log").write_text(f"{logged}\n", encoding="utf-8")
            Ledger(results).put(Path(name, "log"), job.log)
        return message
    except (OSError, MemoryError) as error:
        return system_failure(error)


def proportion_done(job: Job) -> float:
    """What the step, in another process, has last noted."""
    with suppress(OSError, ValueError):  # it has noted none, or is writing
        return float(job.progress_file.read_text()) if job.progress_file else 0.0
    return 0.0


def _attempt(job: Job, folder: Path) -> tuple[str | None, str]:
    """What to tell the user, and what to log."""
    started = time.time()
    try:
        _run(job, folder)
    except InputError as error:
        return str(error), str(error)
    except (OSError, MemoryError):
        raise
    except Exception as error:
        message = f"The step '{job.title}' met a fault in treeport: {error!r}. See {job.log}."
        return message, traceback.format_exc()
    return None, f"{job.step.__name__} took {time.time() - started:.3f} s"


@contextmanager
def _reading_copies(job: Job, folder: Path) -> Iterator[Config]:
    """The config, naming copies of the tables: nobody edits those between the hash and the read."""
    given = job.config.tables
    copies = {key: str(folder / key / Path(given[key]).name) for key in job.tables}
    for key, copy in copies.items():
        table = Path(given[key])
        for file in table_files(table):
            place = copy / file.relative_to(table)
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, place)
        if table_digest(copy) != job.tables[key]:
            raise InputError(f"{given[key]} changed during the run. Run the same command.")
    try:
        yield structs.replace(job.config, **copies)
    except InputError as error:
        message = str(error)
        for key, copy in copies.items():
            message = message.replace(copy, given[key])
        raise InputError(message) from None


@contextmanager
def _noting_progress(path: Path | None) -> Iterator[None]:
    if path is None:
        yield
        return
    last = time.monotonic()

    def note(done: float) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_NOTES:
            path.write_text(repr(float(done)))
            last = time.monotonic()

    try:
        with listening(note):
            yield
    finally:
        with suppress(OSError):  # Windows refuses while the run's process is reading it
            path.unlink()


def _run(job: Job, folder: Path) -> None:
    from treeport.runtime.kernels import compiling_first_kernels

    drafts = {name: folder / path.name for name, path in job.outputs.items()}
    compiling = compiling_first_kernels(job) if job.step is clean else nullcontext()
    with _reading_copies(job, folder) as config, _noting_progress(job.progress_file), compiling:
        job.step(replace(job, config=config, outputs=drafts))
    ledger = Ledger(Path(job.config.results))
    for name, path in job.outputs.items():
        ledger.put(drafts[name], path)
