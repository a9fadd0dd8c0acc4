"""What a step is given: its rule's files, the config and its threads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from treeport.config import Config

if TYPE_CHECKING:
    from treeport.pipeline.steps.inputs import Inputs

Step = Callable[["Job"], None]


@dataclass(frozen=True)
class Job:
    step: Step
    config: Config
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    wildcards: dict[str, str]
    threads: int
    log: Path
    tables: dict[str, str]  # the hash that each table must have, by its key in the config
    extra: dict[str, object]
    progress_file: Path | None = None  # where it notes how far it has come, if anyone is looking

    @property
    def model(self) -> str:
        return self.wildcards["model"]

    @property
    def title(self) -> str:
        return " ".join([self.step.__name__.replace("_", " "), *list(self.wildcards.values())[:1]])

    @property
    def part(self) -> tuple[int, int]:
        """Which part of work that several jobs share is this one's, and of how many."""
        return int(self.wildcards["part"]), int(self.wildcards["parts"])

    @cached_property
    def read(self) -> "Inputs":
        from treeport.pipeline.steps.inputs import Inputs

        return Inputs(self.inputs, self.config, self.wildcards.get("model", ""), self.threads)

    def write(self, name: str, record: object) -> None:
        """For a later step to `read`."""
        from treeport.records import write_record

        write_record(self.outputs[name], record)
