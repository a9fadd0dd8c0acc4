"""ARFF, which is Weka's format."""

import re
from collections.abc import Iterator
from typing import IO

import pandas as pd

from treeport.errors import InputError
from treeport.table.formats.content import FileContent, decoding
from treeport.table.formats.encoding import as_text, encoding_of
from treeport.table.rows.header import ReadRequest
from treeport.table.rows.raw_table import RawTable, check_size, raw_table_of

_QUOTED = r"""(?<![^\s,{])('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_COMMENT = re.compile(rf"""{_QUOTED}|(?<![^\s,}}'"])%.*""")
_BETWEEN_VALUES = re.compile(rf"{_QUOTED}| *, *| +")
_TYPE = r"""(?i)^(@attribute +('.*?'|".*?"|\S+) +)"""


def _plain_lines(content: FileContent, file: IO[str]) -> Iterator[str]:
    """The lines in the part of the format that the library knows."""
    n_lines, n_columns = content.count_lines(), 0
    for number, line in enumerate(file):
        line = (_COMMENT.sub(r"\1", line) if "%" in line else line).replace("\t", " ").strip()
        if line.lower().startswith("@data"):
            check_size(content.path, n_lines - number - 1, n_columns)
        elif line.lower().startswith("@attribute"):
            n_columns += 1
            # To Weka an integer is any number. Dates are recognised later, as in any text.
            line = re.sub(_TYPE + "integer.*", r"\1numeric", line)
            line = re.sub(_TYPE + r"date\b.*", r"\1string", line)
        elif " " in line and not line.startswith(("@", "{")):
            line = _BETWEEN_VALUES.sub(lambda match: match[1] or ",", line)
        yield line


def read_arff(content: FileContent, request: ReadRequest) -> RawTable:
    import arff

    with as_text(content, encoding_of(content, request)) as file:
        lines = list(_plain_lines(content, file))
    with decoding(content.path, "ARFF"):
        try:
            table = arff.load(iter(lines))
        except arff.ArffException as error:
            raise InputError(
                f"{content.path} is not valid ARFF in line {error.line}: "
                f"{lines[error.line - 1][:200]!r}. "
                "Check it for a stray comma or a value that its @attribute does not declare."
            ) from None
    names = [name for name, _ in table["attributes"]]
    return raw_table_of(pd.DataFrame(table["data"], columns=names, dtype=object))
