"""`treeport compare`: check a saved model against the one that it would replace."""

import argparse
import math
import sys
from pathlib import Path

from treeport.cli.output_file import check_output
from treeport.cli.read_flags import TABLE_HELP, add_read_flags, read_options
from treeport.cores import usable_cores
from treeport.errors import InputError
from treeport.progress import show, shown
from treeport.whole_files import written_whole

HELP = "compare two saved models on the same labelled rows"
_IS_WORSE, _CANNOT_COMPARE = 1, 2  # exit statuses, as diff has them


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, help="the model.npz in use")
    parser.add_argument("new", type=Path, help="the model.npz that would replace it")
    parser.add_argument("table", type=Path, help=f"rows that neither learned from: {TABLE_HELP}")
    parser.add_argument(
        "--fail-if-worse",
        action="store_true",
        help=f"exit with {_IS_WORSE} if the new model is clearly worse; bad input gives "
        f"{_CANNOT_COMPARE}",
    )
    parser.add_argument(
        "--metric",
        help="the score that decides, such as auc (default: the value, or else the loss)",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.0,
        metavar="AMOUNT",
        help="by how much that score may be worse, in its own units (default: 0)",
    )
    parser.add_argument(
        "--target", metavar="COLUMN", help="the outcome, if the models have different names for it"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.json", help="also write the comparison here"
    )
    parser.add_argument(
        "--force", action="store_true", help="replace FILE.json even if it holds something else"
    )
    add_read_flags(parser)
    parser.set_defaults(error_status=_CANNOT_COMPARE)


def execute(given: argparse.Namespace) -> None:
    from treeport.config import require_table
    from treeport.evaluate.monitoring import comparison
    from treeport.evaluate.monitoring.scoring_rules import shared_rules
    from treeport.export.comparison import (
        comparison_text,
        holds_comparison,
        model_differences,
        write_comparison,
    )
    from treeport.export.predictions import open_table
    from treeport.models.saving.storage import open_model

    if not 0 <= given.tolerance < math.inf:
        raise InputError(f"--tolerance must be a number of 0 or more, not {given.tolerance:g}.")
    require_table(given.table, "The table is given as")
    models, source = (open_model(given.old), open_model(given.new)), given.table.name
    rules, notes = shared_rules(*models, given.target)
    if given.output:
        check_output(given, holds_comparison, "a comparison from `treeport compare`")
    opened = []
    for model in models:
        parser = model.parser(source, read_options(given))
        rows = open_table(model, given.table, parser.options)
        opened.append(comparison.ModelOnTable(model, rows, parser))
    gate = comparison.Gate(given.metric, given.tolerance)
    with shown("Comparing"):
        found = comparison.compare_models(opened[0], opened[1], rules, gate, usable_cores())
    found = found._replace(notes=[*model_differences(*models), *notes, *found.notes])
    if given.output:
        with written_whole(given.output) as draft:
            write_comparison(draft, found)
    show(comparison_text(found, rules.target, source))
    for warning in found.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    if given.fail_if_worse and found.verdict == "unknown":
        raise InputError(
            f"--fail-if-worse cannot judge by {found.metric} on {source}. Give more rows, or "
            "another --metric."
        )
    if given.fail_if_worse and found.verdict == "worse":
        sys.exit(_IS_WORSE)
