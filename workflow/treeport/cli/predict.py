"""`treeport predict`: apply a saved model to new rows."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treeport.cli.read_flags import TABLE_HELP, add_read_flags, read_options
from treeport.cores import usable_cores
from treeport.errors import InputError

HELP = "apply a saved model to new rows"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model.npz")
    parser.add_argument("table", type=Path, help=TABLE_HELP)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    parser.add_argument(
        "--labels-only", action="store_true", help="write just the id and the prediction"
    )
    parser.add_argument(
        "--no-because", action="store_true", help="skip a forest's reasons, which are slow"
    )
    parser.add_argument(
        "--force", action="store_true", help="replace OUT.csv even if it holds something else"
    )
    add_read_flags(parser)


@contextmanager
def _written_whole(output: Path) -> Iterator[Path]:
    """Where to write, so that a failure leaves the output as it was."""
    from tempfile import TemporaryDirectory

    if output.exists() and not output.is_file():  # a device or a pipe cannot be replaced
        yield output
        return
    output = output.resolve()  # a link stays a link
    with TemporaryDirectory(prefix=".treeport-", dir=output.parent) as folder:
        yield Path(folder, output.name)
        Path(folder, output.name).replace(output)


def execute(given: argparse.Namespace) -> None:
    from treeport.config import require_table
    from treeport.export.predictions import holds_predictions, write_predictions
    from treeport.models.storage import open_model

    output: Path = given.output
    require_table(given.table, "The table is given as")
    model = open_model(given.model)
    if output.exists() and (output.samefile(given.table) or output.samefile(given.model)):
        raise InputError(f"{output} is an input, and would be overwritten. Give -o another name.")
    if given.table.resolve() in output.resolve().parents:
        raise InputError(f"{output} would become a part of {given.table}. Give -o another folder.")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"-o needs a file's name in a folder that exists, not {output}.")
    has_content = output.is_file() and output.stat().st_size
    if has_content and not given.force and not holds_predictions(output, model):
        raise InputError(
            f"{output} exists, and does not hold this model's predictions. "
            "Give -o another name, or add --force to replace it."
        )
    with _written_whole(output) as draft:
        n_rows, notes = write_predictions(
            model,
            given.table,
            draft,
            read=read_options(given),
            labels_only=given.labels_only,
            because=not given.no_because,
            threads=usable_cores(),
            progress=lambda line: print(line, file=sys.stderr),
        )
    print(
        *(f"Warning: {note}" for note in notes),
        f"Wrote {n_rows:,} predictions to {output}.",
        sep="\n",
        file=sys.stderr,
    )
