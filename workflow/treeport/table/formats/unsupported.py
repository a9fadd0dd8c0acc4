"""Recognises files that are not tables, so that the error can say what they are."""

import re
from pathlib import Path

from treeport.table.formats.content import UnreadableFile

_SUPPORTED = (
    "CSV, TSV or text, Excel, OpenDocument, Parquet, Feather, JSON lines, ARFF, SPSS, Stata or SAS"
)
_KINDS = {
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "an RTF document",
    rb'\s*(\{\s*"|\[\s*[\[{]|\[\s*\n|\[\s*\]\s*$)': "JSON that does not have one record a line",
    rb"(?i)\s*<(!doctype html|html|head>|body>|table[ >]|meta )": "an HTML page",
    rb"\s*<\?xml": "an XML document",
    rb"SQLite format 3\0": "an SQLite database",
    rb".{8}DUCK.\0": "a DuckDB database",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP": "an image",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"RD[AX][23]\n|X\n\0\0\0": "an R data file",
    rb"FEA1\0": "a Feather file of version 1",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]": (
        "an archive other than zip or gzip"
    ),
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}


def refusal(path: Path, kind: str) -> UnreadableFile:
    return UnreadableFile(
        f"{path} is {kind}, not a table that treeport reads. Give one table as {_SUPPORTED}."
    )


def refuse_known_kinds(path: Path, start: bytes) -> None:
    for signature, kind in _KINDS.items():
        if re.match(signature, start, re.DOTALL):
            raise refusal(path, kind)
