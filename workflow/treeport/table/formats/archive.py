"""Finds the table among the files in a zip."""

import zipfile
from collections.abc import Callable
from functools import partial

from treeport.errors import InputError, listed
from treeport.table.formats.content import FileContent, UnreadableFile, decoding
from treeport.table.formats.unsupported import refusal
from treeport.table.formats.workbook import read_workbook
from treeport.table.rows.header import ReadRequest, find_header, match_of, n_filled
from treeport.table.rows.raw_table import RawTable

Reader = Callable[[FileContent, ReadRequest], RawTable]
_DOCUMENTS = {"word/document.xml": "a Word document", "ppt/presentation.xml": "a presentation"}
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}


def _rank(raw: RawTable, request: ReadRequest) -> tuple[int, bool]:
    """How many wanted columns it has, and whether it is a table. A README is mostly prose."""
    match = match_of(raw.head, request._replace(has_header=request.has_header or raw.named))
    if raw.named or match.n_wanted < 0:
        return match.n_wanted, raw.named and raw.size() > 1
    header, rows = find_header(raw.head, request), list(filter(n_filled, raw.head))
    # Prose has many spaces in each line, though not equally many.
    too_few = header.width - 1 if raw.separator == " " else header.width // 2
    is_mostly_rows = sum(len(row) > too_few for row in rows) > max(len(rows) / 2, 1)
    starts_with_names = request.has_header and header.width > 1 and not header.n_titles
    return match.n_wanted, is_mostly_rows and (match.holds_values or starts_with_names)


def _member(content: FileContent, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> FileContent:
    if member.flag_bits & 1:
        raise InputError(f"{content.path} is a zip with a password. Unpack it first.")
    opener = partial(archive.open, member)
    with decoding(content.path, "a zip"):
        opener().close()  # fails here if it is compressed in an unknown way
    return FileContent(content.path, opener, member.file_size, is_packed=True)


def read_zip(content: FileContent, request: ReadRequest, read: Reader) -> RawTable:
    """The member that holds the wanted columns. A workbook is a zip too."""
    path = content.path
    with decoding(path, "a workbook or a zip"):
        archive = zipfile.ZipFile(content.seekable() if content.is_packed else path)
    names = archive.namelist()
    for part, kind in _DOCUMENTS.items():
        if part in names:
            raise refusal(path, kind)
    if _WORKBOOK_PARTS.intersection(names):
        return read_workbook(content, request)
    if content.is_packed:
        raise refusal(path, "an archive within an archive")

    members = [member for member in archive.infolist() if not member.is_dir()]
    best, chosen, failures = (0, False), list[tuple[str, RawTable]](), []
    for member in members:
        packed = _member(content, archive, member)
        try:
            raw = read(packed, request)
        except UnreadableFile as failure:
            failures.append((member.file_size, str(failure)))
            continue
        if (rank := _rank(raw, request)) > best:
            best, chosen = rank, []
        if rank == best:
            chosen.append((member.filename, raw))
    if failures and not any(best):
        raise InputError(f"A file in {max(failures)[1]}")
    if not chosen or (len(chosen) > 1 and not any(best)):
        raise refusal(path, "a zip with no table in it")
    if len(chosen) > 1:
        raise InputError(
            f"{path} holds several tables: {listed((name for name, _ in chosen), 5)}. "
            "Unpack it, and name one."
        )
    name, raw = chosen[0]
    note = [f"{name!r} was read, out of {len(members)} files in the zip."] * (len(members) > 1)
    return raw._replace(notes=lambda header: note + raw.notes(header))
