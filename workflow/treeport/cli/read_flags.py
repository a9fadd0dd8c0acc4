"""The flags of the commands that read a table."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treeport.config import ReadOptions

TABLE_HELP = (
    "CSV or other text, Excel, Parquet (a file or a folder), Feather, JSON lines, ARFF, SPSS, "
    "Stata or SAS; zipped or gzipped too"
)
_READ_FLAGS = ("decimal", "day_first", "encoding", "sheet", "not_missing")


def add_read_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a file that can be read in more than one way")
    group.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,"
    )
    group.add_argument(
        "--day-first", action=argparse.BooleanOptionalAction, help="is 01/02/2024 in February?"
    )
    group.add_argument("--encoding", help="the encoding of a text file, such as cp1251")
    group.add_argument("--sheet", help="the sheet of a workbook, if several fit")
    group.add_argument(
        "--not-missing",
        action="append",
        metavar="VALUE",
        help="a real value that looks like a missing or a mistaken one; may be repeated",
    )


def given_read_flags(given: argparse.Namespace) -> dict[str, Any]:
    return {key: getattr(given, key) for key in _READ_FLAGS if getattr(given, key) is not None}


def read_options(given: argparse.Namespace) -> "ReadOptions":
    """For new rows. `Model.parser` adds the missing values that training knew."""
    from treeport.config import ReadOptions

    return ReadOptions([], **{"not_missing": [], **given_read_flags(given)})
