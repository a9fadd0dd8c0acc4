"""`treeport export`: write a saved model as a query."""

import argparse
import sys
from pathlib import Path

from treeport.cli.output_file import check_output
from treeport.progress import shown
from treeport.whole_files import written_whole
from treeport.wording import joined

HELP = "write a saved model as SQL"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model.npz")
    parser.add_argument("--to", choices=["sql"], required=True, help="the format")
    parser.add_argument(
        "--dialect",
        default="sqlite",
        metavar="NAME",
        help="sqlite (the default), duckdb, postgres, mysql or spark; "
        "or bigquery, snowflake or tsql, whose queries have never been run",
    )
    parser.add_argument(
        "--table",
        dest="source",
        default="data",
        metavar="NAME",
        help="the table that the query reads, such as sales.customers (default: data)",
    )
    ids = parser.add_mutually_exclusive_group()
    ids.add_argument(
        "--id",
        default=True,
        metavar="COLUMN",
        help="the column to pass on (default: the model's id)",
    )
    ids.add_argument("--no-id", dest="id", action="store_false", help="pass on no column")
    parser.add_argument(
        "--time-zone",
        metavar="NAME",
        help="the zone whose local time typed timestamps are read in, such as America/New_York",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.sql")
    parser.add_argument(
        "--force", action="store_true", help="replace OUT.sql even if it holds something else"
    )


def execute(given: argparse.Namespace) -> None:
    from treeport.export.sql import columns_without_zone, dialect_named, holds_query, to_sql
    from treeport.export.sql.engines import ENGINES
    from treeport.models.saving.storage import open_model

    model = open_model(given.model)
    check_output(given, holds_query, "an exported model")
    with shown("Writing the query"):
        query = to_sql(model, given.dialect, given.source, given.id, given.time_zone)
    with written_whole(given.output) as draft:
        draft.write_bytes(query.encode())
    print(f"Wrote a query of the table {given.source} to {given.output}.", file=sys.stderr)
    if not given.time_zone and (names := columns_without_zone(model)):
        print(
            f"The model reads {joined(names)} in local time. Typed timestamps there give NULL "
            "unless you export with --time-zone; text is read as it is written.",
            file=sys.stderr,
        )
    if not (engine := ENGINES[dialect_named(given.dialect)]).is_tested:
        print(
            f"treeport's queries have never been run in {engine.title}. "
            "Compare this one's answers with `treeport predict` on some rows.",
            file=sys.stderr,
        )
