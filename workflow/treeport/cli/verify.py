"""`treeport verify`: the gate for CI."""

import argparse
import sys
from pathlib import Path

from treeport.errors import InputError
from treeport.progress import show

HELP = "check that results are whole, current and good enough"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", nargs="?", type=Path, help="the results folder (default: the config's)"
    )
    parser.add_argument(
        "--against", type=Path, metavar="METRICS.json", help="earlier scores to compare with"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--configfile", type=Path, default=Path("config.yaml"), help="default: config.yaml"
    )
    source.add_argument(
        "--no-config", action="store_true", help="for results without their config and data"
    )


def execute(given: argparse.Namespace) -> None:
    from treeport.config import complete
    from treeport.config_file import read_config
    from treeport.pipeline.verify import verify

    if not given.no_config and not given.configfile.is_file():
        raise InputError(
            f"There is no {given.configfile}. Give --configfile, or --no-config to do without."
        )
    # Without a config, an empty one still supplies the defaults.
    config = complete(
        {"data": "-", "target": "-"} if given.no_config else read_config(given.configfile)
    )
    results = given.results or Path(config.results)
    problems = verify(
        results, None if given.no_config else config, given.against, config.checks.tolerance
    )
    if problems:
        sys.exit("\n".join([f"{results} fails:", *(f"  {problem}" for problem in problems)]))
    show(f"{results} passes.")
