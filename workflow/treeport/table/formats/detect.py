"""Tells a file's format from its content, and hands it to that format's reader."""

import codecs
import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, cast

from treeport.errors import InputError, listed
from treeport.table.files import Content, Grid, Request, decoding
from treeport.table.formats import arff, arrow, json_lines, statistical, text, workbook
from treeport.table.formats.unsupported import refusal, refuse_known_kinds

_START = 65_536  # bytes; an ARFF file may begin with pages of comments
_READERS = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": workbook.read_workbook,
    rb"PAR1": arrow.read_parquet,
    rb"ARROW1": arrow.read_feather,
    rb"\$FL[23]": statistical.read_spss,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": statistical.read_stata,
    rb"\0{12}\xc2\xea\x81\x60": statistical.read_sas,
    rb"HEADER RECORD\*{7}LIB": statistical.read_sas_transport,
    rb"(?i)(\s|%[^\r\n]*+)*+@relation\s": arff.read_arff,
    rb'(\s|(//|#|```)[^\r\n]*+)*+\{[ \t]*"[^\r\n]*(\}[ \t]*[\r\n]|\Z)': json_lines.read_json_lines,
}
_DOCUMENTS = {"word/document.xml": "a Word document", "ppt/presentation.xml": "a presentation"}
_BESIDE_A_TABLE = re.compile(r"(^|/)(\.|__macosx/|readme|licen[cs]e)|(/|\.(md|pdf|names))$")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _start(content: Content) -> bytes:
    with content.open() as file:
        return file.read(_START).removeprefix(codecs.BOM_UTF8)


def _unzipped(content: Content) -> Content:
    """The one table in a zip. A workbook is a zip too, and stays as it is."""
    path = content.path
    with decoding(path, "a workbook or a zip"), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        for part, kind in _DOCUMENTS.items():
            if part in names:
                raise refusal(path, kind)
        if {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.intersection(names):
            return content
        tables = [name for name in names if not _BESIDE_A_TABLE.search(name.lower())]
        if not tables:
            raise refusal(path, "a zip with no table in it")
        if len(tables) > 1:
            shown = listed((PurePosixPath(name).name for name in tables), 5)
            raise refusal(path, f"a zip of several files ({shown})")
        if archive.getinfo(tables[0]).flag_bits & 1:
            raise InputError(f"{path} is a zip with a password. Unpack it first.")
        archive.open(tables[0]).close()  # fails here if it is compressed in an unknown way
        packing = archive.getinfo(tables[0]).file_size / path.stat().st_size

    def open_table() -> IO[bytes]:
        with zipfile.ZipFile(path) as archive:
            return archive.open(tables[0])

    return Content(path, open_table, is_packed=True, packing=packing)


def _content(path: Path) -> Content:
    plain = Content(path, lambda: path.open("rb"))
    start = _start(plain)
    if start.startswith(b"\x1f\x8b"):
        with path.open("rb") as file:  # a gzip file ends with its unpacked size, up to 4 GB
            file.seek(max(path.stat().st_size - 4, 0))
            packing = max(int.from_bytes(file.read(), "little") / file.tell(), 1.0)
        return Content(path, lambda: cast(IO[bytes], gzip.open(path)), True, packing)
    return _unzipped(plain) if start.startswith((b"PK\x03\x04", b"PK\x05\x06")) else plain


def open_grid(path: Path, request: Request) -> Grid:
    if path.is_dir():
        return arrow.read_parquet_folder(path)
    content = _content(path)
    start = _start(content)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        start = start.decode("utf-16", "replace").encode()
    for signature, reader in _READERS.items():
        if re.match(signature, start):
            return reader(content, request)
    refuse_known_kinds(path, start)
    return text.read_text(content, request)
