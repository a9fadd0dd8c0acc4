"""The `treeport` command.

Each command is a module with `HELP`, `add_arguments` and `execute`. It imports libraries only
inside its functions, so that --help is instant.
"""

import argparse
import sys
from collections.abc import Sequence

from treeport import __version__
from treeport.cli import export, init, predict, run, score, verify
from treeport.errors import InputError, system_failure

COMMANDS = {
    "init": init,
    "run": run,
    "predict": predict,
    "score": score,
    "export": export,
    "verify": verify,
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="treeport",
        description="From a table to a tuned decision tree, a forest, boosted trees and a report.",
    )
    parser.add_argument("--version", action="version", version=f"treeport {__version__}")
    actions = parser.add_subparsers(dest="action", required=True)
    for name, command in COMMANDS.items():
        command.add_arguments(actions.add_parser(name, help=command.HELP))
    return parser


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
        sys.exit(f"Error: {error}")
    except (OSError, MemoryError) as error:
        sys.exit(f"Error: {system_failure(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
