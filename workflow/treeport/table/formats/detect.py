"""Tells a file's format from its content, and hands it to that format's reader."""

import codecs
import gzip
import re
from pathlib import Path
from typing import IO, cast

from treeport.table.formats import (
    archive,
    arff,
    arrow,
    delimited,
    json_lines,
    statistical,
    workbook,
)
from treeport.table.formats.content import FileContent
from treeport.table.formats.unsupported import refuse_known_kinds
from treeport.table.rows.header import ReadRequest
from treeport.table.rows.raw_table import RawTable

_START = 65_536  # bytes; an ARFF file may begin with pages of comments
_READERS: dict[bytes, archive.Reader] = {
    rb"PK\x03\x04|PK\x05\x06": lambda content, request: archive.read_zip(content, request, _read),
    rb"\xd0\xcf\x11\xe0": workbook.read_workbook,
    rb"PAR1(?![\w,;|\t\r\n])": arrow.read_parquet,  # and not a first column of that name
    rb"ARROW1\0": arrow.read_feather,
    rb"\$FL[23]": statistical.read_spss,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": statistical.read_stata,
    rb"\0{12}\xc2\xea\x81\x60": statistical.read_sas,
    rb"HEADER RECORD\*{7}LIB": statistical.read_sas_transport,
    rb"(?i)(\s|%[^\r\n]*+)*+@relation\s": arff.read_arff,
    rb'(\s|(//|#|```)[^\r\n]*+)*+\{[ \t]*"[^\r\n]*(\}[ \t]*[\r\n]|\Z)': json_lines.read_json_lines,
}


def _content(path: Path) -> FileContent:
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return FileContent(path, lambda: path.open("rb"), size)
        file.seek(max(size - 4, 0))  # a gzip file ends with its unpacked size, up to 4 GB
        size = max(int.from_bytes(file.read(), "little"), size)
    return FileContent(path, lambda: cast(IO[bytes], gzip.open(path)), size, is_packed=True)


def _read(content: FileContent, request: ReadRequest) -> RawTable:
    with content.open() as file:
        start = file.read(_START).removeprefix(codecs.BOM_UTF8)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        start = start.decode("utf-16", "replace").encode()
    for signature, reader in _READERS.items():
        if re.match(signature, start):
            return reader(content, request)
    refuse_known_kinds(content.path, start)
    return delimited.read_delimited(content, request)


def open_raw_table(path: Path, request: ReadRequest) -> RawTable:
    return arrow.read_parquet_folder(path) if path.is_dir() else _read(_content(path), request)
