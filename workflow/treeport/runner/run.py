"""A run's life inside Snakemake: claim the folder, launch the steps, and say how it ended."""

import logging
import os
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger
from snakemake.settings.enums import Quietness

from treeport.config import complete
from treeport.digests import read_json
from treeport.errors import InputError, system_failure
from treeport.runner.job import Job, drafts_folder
from treeport.runner.ledger import Ledger
from treeport.runner.plan import Plan
from treeport.runner.summary import summary
from treeport.runner.workers import Workers, spare_the_collector


def stop(message: object) -> NoReturn:
    """Snakemake would wrap an exception in a traceback of the Snakefile."""
    sys.exit(f"\nError: {message}")


class Run:
    def __init__(
        self, config: dict[str, Any], workflow: Any, wait_for_facts: Callable[[], object]
    ) -> None:
        spare_the_collector()
        try:
            self.plan = Plan(complete(config), wait_for_facts)
        except InputError as error:
            stop(error)
        except OSError as error:
            stop(system_failure(error))
        self._workflow, self._ledger = workflow, Ledger(self.plan.results)
        self._workers: Workers | None = None
        self._lock: Any = None
        self._failure: str | None = None
        self._finished = False
        self._alone = threading.Lock()

    def everything(self, wildcards: Any) -> list[str]:
        """The default target. Snakemake asks for it before it looks at any file."""
        self._claim()
        plan = self.plan
        return [str(plan.results / "manifest.json"), *plan.artifacts(), *plan.working_files()]

    def first_input(self, wildcards: Any) -> str:
        """Every target leads back to this file. Results that we have no record of are older."""
        self._claim()
        return str(self._ledger.birth_mark())

    def _claim(self) -> None:
        workflow, plan = self._workflow, self.plan
        executing = workflow.is_main_process and workflow.executor_plugin and not workflow.dryrun
        if self._lock or not executing:
            return
        from filelock import FileLock, Timeout

        try:
            self._refuse_foreign_files()
            plan.work.mkdir(parents=True, exist_ok=True)
            # The system frees this lock when a run is killed, which Snakemake's own is not.
            self._lock = FileLock(plan.logs / "lock", thread_local=False)
            self._lock.acquire(timeout=0)
            shutil.rmtree(drafts_folder(plan.results), ignore_errors=True)
            self._ledger.adopt_manifest()
            for note in self._ledger.set_aside_altered():
                print(note, file=sys.stderr)
        except Timeout:
            stop(
                f"Another run is writing to {plan.results}. Wait for it, or set another `results`."
            )
        except OSError as error:
            stop(system_failure(error))

    def _refuse_foreign_files(self) -> None:
        plan = self.plan
        inputs = [Path(plan.config[key]).resolve() for key in plan.keys.inputs]
        is_ours = plan.work.is_dir() or self._ledger.listed_in_manifest()
        for path in map(Path, plan.possible_artifacts()):
            if path.resolve() in inputs:
                stop(
                    f"{path} is an input, and would be overwritten. Set `results` to "
                    "another folder."
                )
            if not is_ours and path.exists():
                stop(
                    f"{path} is not from treeport, and would be overwritten. Set `results` to "
                    "another folder."
                )

    def start(self) -> None:
        logger.addFilter(self._is_worth_saying)
        if self._workflow.local_exec and self._workflow.execution_settings.use_threads:
            self._workers = Workers(self._workflow.cores)

    @property
    def _is_brief(self) -> bool:
        output = self._workflow.output_settings
        return Quietness.RULES in (output.quiet or ()) and not output.verbose

    def _is_worth_saying(self, record: logging.LogRecord) -> bool:
        """Snakemake has three lines for each job, and several for a failure that we explain."""
        return not self._is_brief or (record.levelno > logging.INFO and not self._failure)

    def launch(
        self,
        step: str,
        inputs: Any,
        outputs: Any,
        wildcards: Any,
        threads: int,
        log: Any,
        **extra: object,
    ) -> None:
        job = Job(
            step,
            self.plan.config,
            {
                name: list(map(Path, [one] if isinstance(one, str) else one))
                for name, one in inputs.items()
            },
            {name: Path(path) for name, path in outputs.items()},
            dict(wildcards.items()),
            min(threads, os.cpu_count() or 1),
            Path(log[0]),
            extra,
        )
        is_silent = {Quietness.PROGRESS, Quietness.ALL} & set(
            self._workflow.output_settings.quiet or ()
        )
        if self._is_brief and not is_silent and not step.startswith("pictures"):
            sys.stderr.write(f"  {job.title}\n")
        if self._workers:
            failure = self._workers.run(job)
        else:
            with self._alone:  # matplotlib cannot draw on two threads
                failure = job.execute()
        self._finished |= step == "summaries.manifest"
        if failure:
            self._failure = self._failure or failure
            raise WorkflowError(failure)

    def succeed(self) -> None:
        if self._workers:
            self._workers.stop()
        if self._finished:
            results = self.plan.results
            print(summary(read_json(results / "metrics.json"), read_json(self.plan.facts), results))

    def fail(self) -> None:
        if self._workers:
            self._workers.stop()
        advice = f"The run did not finish. The logs of its steps are in {self.plan.logs}."
        print(f"\nError: {self._failure or advice}", file=sys.stderr)
