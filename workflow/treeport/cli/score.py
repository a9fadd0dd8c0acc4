"""`treeport score`: check a saved model on rows whose outcomes are known."""

import argparse
import sys
from pathlib import Path

from treeport.cli.output_file import check_output
from treeport.cli.read_flags import TABLE_HELP, add_read_flags, read_options
from treeport.cores import usable_cores
from treeport.progress import portion, show, shown
from treeport.whole_files import written_whole

HELP = "score a saved model on labelled rows, next to its test scores"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model.npz")
    parser.add_argument("table", type=Path, help=TABLE_HELP)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="SCORES.json", help="also write the scores here"
    )
    parser.add_argument(
        "--force", action="store_true", help="replace SCORES.json even if it holds something else"
    )
    add_read_flags(parser)


def execute(given: argparse.Namespace) -> None:
    from treeport.config import require_table
    from treeport.evaluate.monitoring.later_rows import score_table
    from treeport.export.predictions import open_table
    from treeport.export.scores import holds_scores, scores_text, write_scores
    from treeport.models.saving.storage import open_model

    require_table(given.table, "The table is given as")
    model = open_model(given.model)
    if given.output:
        check_output(given, holds_scores, "scores from `treeport score`")
    parser = model.parser(given.table.name, read_options(given))
    rows = open_table(model, given.table, parser.options)
    with shown("Scoring"), portion(0.0, 0.8):  # the intervals take the rest
        found = score_table(model, rows, parser, usable_cores())
    if given.output:
        with written_whole(given.output) as draft:
            write_scores(draft, found.scores)
    show(scores_text(model, found, parser.source))
    for warning in found.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
