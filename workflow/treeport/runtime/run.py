"""A run inside Snakemake: it claims the results folder, launches steps and prints the outcome."""

import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NoReturn

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient

from treeport import progress
from treeport.config import RESERVED, complete, require_table
from treeport.config_file import read_config
from treeport.cores import usable_cores
from treeport.digests import digest
from treeport.errors import InputError, system_failure
from treeport.pipeline.plan import Plan
from treeport.pipeline.steps.job import Job, Step
from treeport.runtime.execution import execute
from treeport.runtime.fingerprints import Fingerprints
from treeport.runtime.ledger import Ledger, drafts_folder, private_folder
from treeport.runtime.locks import ResultsLock
from treeport.runtime.manifest import write_manifest
from treeport.runtime.meter import Meter
from treeport.runtime.resources import Resources
from treeport.runtime.snakemake_internals import Snakemake
from treeport.runtime.tables import Tables
from treeport.runtime.time_left import Work, work_of
from treeport.runtime.workers import (
    Workers,
    collect_garbage_rarely,
    first_family,
    stop_first_family,
)


def stop(error: InputError | OSError) -> NoReturn:
    """Snakemake would wrap an exception in a traceback of the Snakefile."""
    sys.exit(f"\nError: {system_failure(error) if isinstance(error, OSError) else error}")


def check_config_files(paths: list[str | Path]) -> None:
    """Snakemake's own reading keeps only the last of a repeated key."""
    try:
        for path in filter(Path.is_file, map(Path, paths)):
            read_config(path)
    except (InputError, OSError) as error:
        stop(error)


_runs: dict[tuple[int, Path], "Run"] = {}
_alone = threading.Lock()


def run_for(config: dict[str, Any], snakemake: Snakemake, wait: Callable[[], object]) -> "Run":
    """One for each results folder, although each `use rule` parses the Snakefile again."""
    collect_garbage_rarely()
    if snakemake.is_main_process and not snakemake.is_module:
        first_family()  # Snakemake has yet to say whether, and where, it runs jobs
    try:
        plan = Plan(complete(config), wait)
        run = _runs.setdefault((snakemake.id, plan.results.resolve()), Run(plan, snakemake))
        if run.plan.config != plan.config:
            raise InputError(f"Two modules write to {plan.results}. Give each its own `results`.")
    except (InputError, OSError) as error:
        stop(error)
    return run


class Run:
    def __init__(self, plan: Plan, snakemake: Snakemake) -> None:
        self.plan, self._snakemake, self._ledger = plan, snakemake, Ledger(plan.results)
        self.tables = Tables(plan.config)
        self.fingerprints = Fingerprints(plan.config, self.tables)
        self.resources = Resources(self.tables, plan.models.values(), lambda: snakemake.local_cores)
        self._lock = ResultsLock(plan.results)
        self._began_with = private_folder(plan.results) / "fingerprint"
        self._is_claimed = self._is_whole_run = self._has_finished = False
        self._meter: Meter | None = None
        self._failure: str | None = None

    def everything(self, wildcards: Any) -> list[str]:
        """The default target, but for the results that wait for the task."""
        plan, ledger = self.plan, self._ledger
        self._claim()
        if self._lock.is_held and not self._is_whole_run:
            self._is_whole_run = True
            # The manifest's step clears away what a run with another config has left.
            if ledger.leftovers([*plan.possible_results(), *plan.working_files()]):
                ledger.remove([ledger.manifest])
                self._snakemake.forget_files()
        return [ledger.manifest.as_posix(), *plan.certain_results(), *plan.working_files()]

    def first_input(self, wildcards: Any) -> str:
        """An input of the first rule, so that the folder is claimed whatever the target is."""
        self._claim()
        return self._ledger.rebuild_marker().as_posix()

    def table(self, key: str) -> Callable[[Any], list[str]]:
        """The input of a rule whose step reads the table that this key of the config names."""

        def declared(wildcards: Any) -> list[str]:
            path = self.tables.paths.get(key)
            if path is None or RESERVED & set(str(path)):  # its hash is in `params` all the same
                return []
            # The hash decides, not the date. But Snakemake would overlook a new ancient() file.
            return [path.as_posix() if self._snakemake.can_make(path) else ancient(path)]

        return declared

    def _given_tables(self) -> list[str]:
        """Those that no rule makes."""
        paths = self.tables.paths
        return [key for key, path in paths.items() if not self._snakemake.can_make(path)]

    def _fingerprint(self) -> str:
        return digest(
            self.fingerprints.all_but_the_tables, [*map(self.tables.digest, self._given_tables())]
        )

    def _claim(self) -> None:
        """Snakemake calls this through the input functions, once it knows all rules."""
        if self._is_claimed:
            return
        self._is_claimed = True
        plan, snakemake = self.plan, self._snakemake
        if not (snakemake.runs_jobs and snakemake.local_cores):
            stop_first_family()
        rules = snakemake.rules_logging_to(plan.logs)
        snakemake.keep_in_process(rules)
        snakemake.allow_future_dates(rules)
        snakemake.spare_importing_pandas()
        try:
            if not rules:
                raise InputError(
                    "treeport's module takes no `prefix`. Set `results` in its config."
                )
            for key in self._given_tables():
                require_table(plan.config.tables[key], f"`{key}` names")
                self.tables.pin(key)
            if snakemake.is_main_process:
                found = [*plan.work.rglob("*"), *plan.logs.rglob("*")]
                matched = [path for path in found if snakemake.can_make(path, rules)]
                self._take_folder(sorted({*plan.places(), *matched}))
        except (InputError, OSError) as error:
            stop(error)

    def _take_folder(self, places: list[Path]) -> None:
        results = self.plan.results
        inputs = [path.resolve() for path in self.tables.paths.values()]
        self._ledger.refuse_foreign_files(places, inputs)
        if not self._snakemake.runs_jobs:
            return
        self._lock.take()
        shutil.rmtree(drafts_folder(results), ignore_errors=True)
        self._ledger.take_over(places, inputs)
        self._snakemake.forget_files()
        self._began_with.write_text(self._fingerprint())
        if not self._snakemake.is_module:
            self._snakemake.lift_submission_limit()
            if self._snakemake.is_brief:
                self._snakemake.drop_job_messages()

    def launch(
        self,
        step: Step,
        inputs: Any,
        outputs: Any,
        wildcards: Any,
        threads: int,
        log: Any,
        **extra: object,
    ) -> None:
        # A job in a process of its own, as on a cluster, has read the config and the tables anew.
        is_apart = not self._snakemake.is_main_process
        if is_apart and self._began_with.read_text() != self._fingerprint():
            self._raise("The config or a table changed during the run. Run the same command.")
        if not self.plan.suits_the_target(name := Path(outputs[0]).name):
            self._raise(f"{name} does not apply here. Run without a file name to get all that do.")
        files = {name: [one] if isinstance(one, str) else one for name, one in inputs.items()}
        job = Job(
            step,
            self.plan.config,
            {name: list(map(Path, paths)) for name, paths in files.items()},
            {name: Path(path) for name, path in outputs.items()},
            dict(wildcards.items()),
            min(threads, usable_cores()),
            Path(log[0]),
            {key: self.tables.note_reading(key) for key in self.tables.paths if key in files},
            extra,
            drafts_folder(self.plan.results) / digest(log[0]) if self._meter else None,
        )
        if failure := self._execute(job):
            self._raise(failure)
        self._has_finished |= step is write_manifest

    def _execute(self, job: Job) -> str | None:
        with _alone:  # matplotlib cannot draw on two threads, and the workers start once
            if not self._snakemake.local_cores:
                return execute(job)
            workers = Workers.shared(self._snakemake.local_cores, job)
        return workers.run(job, self._meter.timing if self._meter else nullcontext)

    def _unfinished_work(self) -> dict[str, Work] | None:
        jobs = self._snakemake.unfinished_jobs()
        if any(rule == "clean" for rule, _, _ in jobs):
            return None
        return {log: work_of(rule, model, self.plan) for rule, model, log in jobs}

    def _raise(self, failure: str) -> NoReturn:
        self._failure = self._failure or failure
        raise WorkflowError(failure)

    # Snakemake calls no handler of a module, so these leave a user's workflow alone.

    def start(self) -> None:
        if self._snakemake.is_brief:
            cores = min(self._snakemake.local_cores, usable_cores())
            if cores and progress.is_wanted() and not self._snakemake.is_silent:
                self._meter = Meter(self._unfinished_work, cores)
            # Snakemake has several lines for a failure that we explain.
            self._snakemake.filter_log(lambda line: not self._failure)

    def _end(self) -> None:
        Workers.stop()
        if self._meter:
            self._meter.close()

    def succeed(self) -> None:
        self._end()
        if self._has_finished:
            summary = self.plan.summary.read_text(encoding="utf-8")
            progress.show(f"{summary}\n\nReport: {self.plan.results / 'report.html'}")

    def fail(self) -> None:
        self._end()
        advice = f"The run did not finish. The logs of its steps are in {self.plan.logs}."
        print(f"\nError: {self._failure or advice}", file=sys.stderr)
