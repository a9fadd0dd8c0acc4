"""The `treeport` command.

Each command is a module with `HELP`, `add_arguments` and `execute`. It imports libraries only
inside its functions, so that --help is instant.
"""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from treeport import __version__
from treeport.cli import compare, export, init, predict, run, score, verify
from treeport.errors import InputError, system_failure

COMMANDS = {
    "init": init,
    "run": run,
    "predict": predict,
    "score": score,
    "compare": compare,
    "export": export,
    "verify": verify,
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="treeport",
        description="From a table to a tuned decision tree, a scorecard, a forest, boosted trees "
        "and a report.",
    )
    parser.add_argument("--version", action="version", version=f"treeport {__version__}")
    actions = parser.add_subparsers(dest="action", required=True)
    for name, command in COMMANDS.items():
        command.add_arguments(actions.add_parser(name, help=command.HELP))
    return parser


def _fail(given: argparse.Namespace, message: object) -> NoReturn:
    """With status 1, unless the command keeps that for a verdict and sets an `error_status`."""
    if "error_status" not in given:
        sys.exit(f"Error: {message}")
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(given.error_status)


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    # The flags of `run` are Snakemake's, and go there as they were typed.
    if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
        given = argparse.Namespace(action="run", words=words[1:])
    else:
        given = _parser().parse_args(words)
    try:
        COMMANDS[given.action].execute(given)
    except InputError as error:
        _fail(given, error)
    except (OSError, MemoryError) as error:
        _fail(given, system_failure(error))
    except KeyboardInterrupt:
        sys.exit(130)
