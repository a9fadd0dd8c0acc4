"""Runs one step so that its files appear whole or not at all."""

import shutil
import tempfile
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from treeport.config import Config
from treeport.digests import file_digest
from treeport.errors import InputError, system_failure
from treeport.runner.ledger import Ledger

Item = TypeVar("Item", bound=Sequence[object])


@dataclass(frozen=True)
class Job:
    """All that a step is given."""

    step: str  # module.function in treeport.steps
    config: Config
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    wildcards: dict[str, str]
    threads: int
    log: Path
    extra: dict[str, object]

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

    def share_of(self, items: Item) -> Item:
        """This job's stretch of work that several jobs share."""
        part, parts = int(self.wildcards["part"]), int(self.wildcards["parts"])
        return items[len(items) * part // parts : len(items) * (part + 1) // parts]  # type: ignore[return-value]

    def execute(self) -> str | None:
        """Returns what to tell the user if the step failed."""
        started = time.time()
        try:
            _run(self)
            self.log.write_text(
                f"{self.step} took {time.time() - started:.3f} s\n", encoding="utf-8"
            )
            return None
        except InputError as error:
            message = str(error)
        except (OSError, MemoryError) as error:
            return system_failure(error)
        except Exception as error:
            message = f"The step '{self.title}' met a fault in treeport: {error!r}. See {self.log}."
            self.log.write_text(traceback.format_exc(), encoding="utf-8")
            return message
        self.log.write_text(f"{message}\n", encoding="utf-8")
        return message


def drafts_folder(results: Path) -> Path:
    return results / "logs" / "drafts"


def _run(job: Job) -> None:
    results = Path(job.config["results"])
    drafts_folder(results).mkdir(parents=True, exist_ok=True)
    folder, ledger = Path(tempfile.mkdtemp(dir=drafts_folder(results))), Ledger(results)
    drafts = {name: folder / path.name for name, path in job.outputs.items()}
    try:
        module, function = job.step.split(".")
        getattr(import_module(f"treeport.steps.{module}"), function)(replace(job, outputs=drafts))
        for name, path in job.outputs.items():
            ledger.record(ledger.name_of(path), file_digest(drafts[name]))
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[name].replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
