"""The file that a command writes under -o. Whatever else is there stays as it is."""

import argparse
from collections.abc import Callable
from pathlib import Path

from treeport.errors import InputError

HOW_TO_REPLACE = "Give -o another name, or add --force to replace it."
_INPUTS = ("table", "model", "old", "new")


def check_output(given: argparse.Namespace, is_ours: Callable[[Path], bool], what: str) -> None:
    """`is_ours` tells whether a file holds `what` the command writes, and so may be replaced."""
    output: Path = given.output
    table: Path | None = getattr(given, "table", None)
    inputs = filter(None, (getattr(given, name, None) for name in _INPUTS))
    if output.exists() and any(map(output.samefile, inputs)):
        raise InputError(f"{output} is an input, and would be overwritten. Give -o another name.")
    if table and table.resolve() in output.resolve().parents:
        raise InputError(f"{output} would become a part of {table}. Give -o another folder.")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"-o needs a file's name in a folder that exists, not {output}.")
    if is_taken(given, is_ours):
        raise InputError(f"{output} exists, and does not hold {what}. {HOW_TO_REPLACE}")


def is_taken(given: argparse.Namespace, is_ours: Callable[[Path], bool]) -> bool:
    output: Path = given.output
    has_content = output.is_file() and output.stat().st_size > 0
    return has_content and not given.force and not is_ours(output)
