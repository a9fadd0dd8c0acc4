"""Runs `treeport` or `snakemake` in a fork of a process that has imported the libraries.

Imports are two thirds of a small run's cost. A fork is still a process of its own, with its own
folder, output and exit status, and it runs the real command on the real workflow.
"""

import multiprocessing
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from tempfile import NamedTemporaryFile

from treeport.paths import PACKAGE

CAN_FORK = sys.platform == "linux"  # on macOS the system's libraries do not survive a fork
_PROGRAMS = {"treeport": "treeport.cli.main", "snakemake": "snakemake.cli"}


def _command(folder, command, environment, output):
    from joblib.externals.loky.backend.context import set_start_method

    os.chdir(folder)
    os.environ.clear()
    # One worker, since a second would be forked after threads have started, which is unsafe.
    os.environ.update(environment, LOKY_MAX_CPU_COUNT="1")
    set_start_method("fork", force=True)
    descriptor = os.open(output, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    sys.argv = command
    import_module(_PROGRAMS[command[0]]).main(command[1:])


def _modules():
    """What the steps import when they are called."""
    steps = "".join(path.read_text() for path in PACKAGE.glob("pipeline/steps/*.py"))
    libraries = ["pytest", "snakemake.cli", "snakemake.api", "snakemake.workflow", "pulp"]
    return [*libraries, *sorted(set(re.findall(r"from (treeport\S+) import", steps)))]


def run_forked(folder, command, environment, timeout):
    """Returns the exit status, and all that the command printed."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_modules())
    with NamedTemporaryFile() as output:
        given = (Path(folder).resolve(), command, environment, output.name)
        process = context.Process(target=_command, args=given)
        process.start()
        try:
            process.join(timeout)
            if process.is_alive():
                raise TimeoutError(output.read().decode())
        finally:
            process.kill()
        return process.exitcode, output.read().decode()
