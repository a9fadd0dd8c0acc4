"""Every use of Snakemake beyond its documented API. pyproject.toml bounds its version for these."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG, get_appdirs
from snakemake.logging import logger
from snakemake.settings.enums import Quietness

_OPENING_LINES = ("Assuming unrestricted shared filesystem usage.", "Building DAG of jobs...")
_ABOUT_PROFILES = " for setting default command line arguments."


def drop_opening_lines() -> None:
    """Snakemake writes them before it reads the Snakefile, so call this before it starts."""
    from snakemake import cli

    def print_unless_about_profiles(text: object, **options: Any) -> None:
        if not str(text).endswith(_ABOUT_PROFILES):
            print(text, **options)

    cli.print = print_unless_about_profiles  # this line does not go through its logger
    logger.addFilter(lambda line: line.msg not in _OPENING_LINES)


@contextmanager
def somewhere_to_cache() -> Iterator[None]:
    """Snakemake stops unless it can write to the user's cache folder, or a spare one."""
    with TemporaryDirectory(prefix="treeport-cache.") as spare:
        try:
            folder = Path(get_appdirs().user_cache_dir)
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
        except OSError:
            os.environ["XDG_CACHE_HOME"] = spare
        yield


class Snakemake:
    def __init__(self, workflow: Any) -> None:
        """Call this while the Snakefile is parsed."""
        self._workflow, self.id = workflow, id(workflow)
        self.is_module: bool = not workflow.modifier.is_main_snakefile()
        self.configfiles = list(map(Path, workflow.overwrite_configfiles or ()))
        self.config_arguments: list[str] = workflow.config_settings.config_args
        # A job on a cluster parses the Snakefile again, in a process of its own.
        self.is_main_process: bool = workflow.is_main_process

    @property
    def runs_jobs(self) -> bool:
        """Not so in a dry run, or with a flag such as --report."""
        return bool(self._workflow.executor_plugin) and not self._workflow.dryrun

    @property
    def local_cores(self) -> int:
        """0 if the jobs go to a cluster, or if this is such a job."""
        is_local = self.is_main_process and self._workflow.local_exec
        return (self._workflow._cores or 0) if is_local else 0  # --report needs no --cores

    @property
    def is_brief(self) -> bool:
        output = self._workflow.output_settings
        return Quietness.RULES in (output.quiet or ()) and not output.verbose

    @property
    def is_silent(self) -> bool:
        quiet = self._workflow.output_settings.quiet or ()
        return Quietness.PROGRESS in quiet or Quietness.ALL in quiet

    def filter_log(self, keep: Callable[[logging.LogRecord], bool]) -> None:
        logger.addFilter(keep)

    def drop_job_messages(self) -> None:
        """Snakemake has a table of jobs, and three lines for each. Warnings and errors stay."""
        self.filter_log(
            lambda line: line.levelno > logging.INFO or line.msg == NOTHING_TO_BE_DONE_MSG
        )

    def rules_logging_to(self, folder: Path) -> list[Any]:
        """That tells a run's rules from the user's, whatever `use rule` has named them."""
        rules = self._workflow.rules
        return [rule for rule in rules if any(Path(log).is_relative_to(folder) for log in rule.log)]

    def can_make(self, path: Path, rules: list[Any] | None = None) -> bool:
        rules = self._workflow.rules if rules is None else rules
        # On Windows, a rule's outputs have forward slashes and its logs have backslashes.
        names = {path.as_posix(), str(path)}
        return any(rule.is_producer(name) for rule in rules for name in names)

    def keep_in_process(self, rules: list[Any]) -> None:
        """Snakemake starts itself anew for each `run:` job, but gives a `shell:` job a thread.

        --force-use-threads would change the user's rules too.
        """
        for rule in rules:
            rule.shellcmd = ""

    def allow_future_dates(self, rules: list[Any]) -> None:
        """Snakemake fails a job whose input is dated later than its output, even an ancient() one.

        A table from another time zone or a file server often is.
        """
        dag, check = self._workflow.dag, self._workflow.dag.check_output_mtime

        async def check_others(job: Any, outputs: Any) -> None:
            if job.rule not in rules or not any(file.is_ancient for file in job.input):
                await check(job, outputs)

        dag.check_output_mtime = check_others

    def spare_importing_pandas(self) -> None:
        """Snakemake imports it to see if a rule's `params` hold a frame. Without it, none can."""
        records = self._workflow.persistence
        with_pandas, without = records._serialize_param_pandas, records._serialize_param_builtin
        records._serialize_param_pandas = lambda value: (
            with_pandas(value) if "pandas" in sys.modules else without(value)
        )

    def forget_files(self) -> None:
        """Snakemake remembers which files exist, and we have just moved some."""
        cache = self._workflow.iocache
        cache.clear()
        cache.exists_local.has_inventory.clear()  # or the folders that it listed would seem empty

    def unfinished_jobs(self) -> list[tuple[str, str, str]]:
        """The rule, the model and the log of each."""
        jobs = [job for job in self._workflow.dag.needrun_jobs() if job.log]
        return [(job.name, job.wildcards_dict.get("model", ""), str(job.log[0])) for job in jobs]

    def lift_submission_limit(self) -> None:
        """Snakemake's default protects a cluster, but only makes a local run wait at its end."""
        settings = self._workflow.scheduling_settings
        limit = settings.max_jobs_per_timespan
        if self._workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None
