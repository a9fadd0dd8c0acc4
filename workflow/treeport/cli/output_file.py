"""The file that a command writes under -o. Whatever else is there stays as it is."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from treeport.errors import InputError


def check_output(given: argparse.Namespace, is_ours: Callable[[Path], bool], what: str) -> None:
    """`is_ours` tells whether a file holds `what` the command writes, and so may be replaced."""
    output: Path = given.output
    table: Path | None = getattr(given, "table", None)
    if output.exists() and any(map(output.samefile, filter(None, (table, given.model)))):
        raise InputError(f"{output} is an input, and would be overwritten. Give -o another name.")
    if table and table.resolve() in output.resolve().parents:
        raise InputError(f"{output} would become a part of {table}. Give -o another folder.")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"-o needs a file's name in a folder that exists, not {output}.")
    has_content = output.is_file() and output.stat().st_size
    if has_content and not given.force and not is_ours(output):
        raise InputError(
            f"{output} exists, and does not hold {what}. "
            "Give -o another name, or add --force to replace it."
        )


@contextmanager
def written_whole(output: Path) -> Iterator[Path]:
    """Where to write, so that a failure leaves the output as it was."""
    from tempfile import TemporaryDirectory

    if output.exists() and not output.is_file():  # a device or a pipe cannot be replaced
        yield output
        return
    output = output.resolve()  # a link stays a link
    with TemporaryDirectory(prefix=".treeport-", dir=output.parent) as folder:
        yield Path(folder, output.name)
        Path(folder, output.name).replace(output)
