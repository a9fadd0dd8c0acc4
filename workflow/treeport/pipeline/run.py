"""A run's life inside Snakemake: claim the folder, launch the steps, and say how it ended."""

import logging
import os
import shutil
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger
from snakemake.settings.enums import Quietness

from treeport.config import complete
from treeport.cores import usable_cores
from treeport.errors import InputError, listed, system_failure
from treeport.pipeline.job import Job, drafts_folder
from treeport.pipeline.ledger import Ledger, private_folder
from treeport.pipeline.plan import Plan
from treeport.pipeline.workers import Workers, spare_the_collector


def stop(message: object) -> NoReturn:
    """Snakemake would wrap an exception in a traceback of the Snakefile."""
    sys.exit(f"\nError: {message}")


class Run:
    def __init__(
        self, config: dict[str, Any], workflow: Any, wait_for_table: Callable[[], object]
    ) -> None:
        spare_the_collector()
        try:
            self.plan = Plan(complete(config), wait_for_table)
        except InputError as error:
            stop(error)
        except OSError as error:
            stop(system_failure(error))
        self._workflow, self._ledger = workflow, Ledger(self.plan.results)
        self._workers: Workers | None = None
        self._lock: Any = None
        self._claimed = False
        self._began_with = private_folder(self.plan.results) / "fingerprint"
        self._failure: str | None = None
        self._finished = False
        self._alone = threading.Lock()

    def everything(self, wildcards: Any) -> list[str]:
        """The default target. Snakemake asks for it before it looks at any file."""
        plan, ledger = self.plan, self._ledger
        if not self._claimed:
            self._claim()
            # The manifest's step clears away what a run with another config has left.
            if self._lock and ledger.leftovers([*plan.possible_artifacts(), *plan.working_files()]):
                ledger.remove([ledger.manifest])
        return [str(plan.results / "manifest.json"), *plan.artifacts(), *plan.working_files()]

    def first_input(self, wildcards: Any) -> str:
        """Every target leads back to this file. Results that we have no record of are older."""
        self._claim()
        return str(self._ledger.birth_mark())

    def _claim(self) -> None:
        workflow, plan = self._workflow, self.plan
        if self._claimed or not workflow.is_main_process:
            return
        self._claimed = True
        try:
            places = self._places()
            inputs = [Path(plan.config[key]).resolve() for key in plan.keys.inputs]
            self._refuse_foreign_files(places, inputs)
            if workflow.executor_plugin and not workflow.dryrun:
                self._take_lock()
                shutil.rmtree(drafts_folder(plan.results), ignore_errors=True)
                self._ledger.take_over(places, inputs)
                self._began_with.write_text(plan.keys.everything)
                self._lift_submission_limit()
        except OSError as error:
            stop(system_failure(error))

    def _places(self) -> list[Path]:
        """Where this run may write: the results of the config, and whatever else a rule matches."""
        plan, asked = self.plan, self._workflow.dag_settings
        rules = [
            rule
            for rule in self._workflow.rules
            if any(Path(log).is_relative_to(plan.logs) for log in rule.log)
        ]
        by_name = [os.path.relpath(one) for one in (*asked.targets, *asked.forcerun)]
        others = [
            *asked.targets,
            *asked.forcerun,
            *by_name,
            *plan.work.rglob("*"),
            *plan.logs.rglob("*"),
        ]
        matched = [one for one in others if any(rule.is_producer(str(one)) for rule in rules)]
        planned = [*plan.possible_artifacts(), *plan.working_files(), plan.log("prepare")]
        return sorted(set(map(Path, planned + matched)))

    def _refuse_foreign_files(self, places: list[Path], inputs: list[Path]) -> None:
        for path in places:
            if Path(os.path.realpath(path)) in inputs:
                stop(
                    f"{path} is an input, and would be overwritten. Set `results` to "
                    "another folder."
                )
        if foreign := self._ledger.in_the_way(places):
            more = f" So would {listed(map(str, foreign[1:]))}." if foreign[1:] else ""
            stop(
                f"{foreign[0]} is not from treeport, and would be overwritten.{more} "
                "Move what is in the way, or set `results` to another folder."
            )

    def _take_lock(self) -> None:
        """The system frees this lock when a run is killed, which Snakemake's own is not."""
        from filelock import FileLock, Timeout

        results = self.plan.results
        private_folder(results).mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(private_folder(results) / "lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            stop(f"Another run is writing to {results}. Wait for it, or set another `results`.")

    def _lift_submission_limit(self) -> None:
        """Snakemake's default protects a cluster, but only makes a local run wait at its end."""
        settings = self._workflow.scheduling_settings
        limit = settings.max_jobs_per_timespan
        if self._workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None

    def start(self) -> None:
        self._claim()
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
        tables: Sequence[str] = (),
        **extra: object,
    ) -> None:
        """`tables` are the config's keys that name the tables that the step reads."""
        keys = self.plan.keys
        # A job in a process of its own, as on a cluster, has read the config and the tables anew.
        if not self._workflow.is_main_process and self._began_with.read_text() != keys.everything:
            raise WorkflowError(
                "The config or a table changed during the run. Run the same command."
            )
        job = Job(
            step,
            self.plan.config,
            {
                name: list(map(Path, [one] if isinstance(one, str) else one))
                for name, one in inputs.items()
            },
            {name: Path(path) for name, path in outputs.items()},
            dict(wildcards.items()),
            min(threads, usable_cores()),
            Path(log[0]),
            {key: keys.inputs[key]["sha256"] for key in tables},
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
            summary = self.plan.summary.read_text(encoding="utf-8")
            print(f"\n{summary}\n\nReport: {self.plan.results / 'report.html'}")

    def fail(self) -> None:
        if self._workers:
            self._workers.stop()
        advice = f"The run did not finish. The logs of its steps are in {self.plan.logs}."
        print(f"\nError: {self._failure or advice}", file=sys.stderr)
