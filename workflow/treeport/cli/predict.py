"""`treeport predict`: apply a saved model to new rows."""

import argparse
import filecmp
import sys
from pathlib import Path

from treeport.cli.output_file import HOW_TO_REPLACE, check_output, is_taken
from treeport.cli.read_flags import TABLE_HELP, add_read_flags, read_options
from treeport.cores import usable_cores
from treeport.errors import InputError
from treeport.progress import shown
from treeport.whole_files import written_whole

HELP = "apply a saved model to new rows"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model.npz")
    parser.add_argument("table", type=Path, help=TABLE_HELP)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.csv", help="or OUT.parquet"
    )
    parser.add_argument(
        "--labels-only", action="store_true", help="write just the id and the prediction"
    )
    parser.add_argument(
        "--no-because",
        action="store_true",
        help="skip the reasons of a forest or boosted trees, which are slow",
    )
    parser.add_argument(
        "--force", action="store_true", help="replace OUT.csv even if it holds something else"
    )
    add_read_flags(parser)


def execute(given: argparse.Namespace) -> None:
    from treeport.config import require_table
    from treeport.export.prediction_files import holds_predictions, may_hold_predictions
    from treeport.export.predictions import write_predictions
    from treeport.models.saving.storage import open_model

    output: Path = given.output
    require_table(given.table, "The table is given as")
    model = open_model(given.model)
    check_output(given, lambda path: may_hold_predictions(path, model), "this model's predictions")
    is_doubtful = is_taken(given, lambda path: holds_predictions(path, model))
    with written_whole(output) as draft, shown("Predicting"):
        written = write_predictions(
            model,
            given.table,
            draft,
            read=read_options(given),
            labels_only=given.labels_only,
            because=not given.no_because,
            threads=usable_cores(),
        )
        if is_doubtful and not filecmp.cmp(draft, output, shallow=False):
            raise InputError(f"{output} exists, and may hold real outcomes. {HOW_TO_REPLACE}")
    print(
        *(f"Warning: {note}" for note in written.warnings),
        f"Wrote {written.n_rows:,} predictions to {output}.",
        sep="\n",
        file=sys.stderr,
    )
