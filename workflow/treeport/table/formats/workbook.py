"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree

import pandas as pd

from treeport.errors import InputError, listed, suggestion
from treeport.table.formats.content import FileContent, decoding
from treeport.table.rows.cells import cell_text
from treeport.table.rows.header import ReadRequest, TableHeader, TextRows, match_of
from treeport.table.rows.raw_table import HEAD_LINES, RawTable, first_rows, numbered
from treeport.wording import plural

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class _Merge(NamedTuple):
    """A merged cell. It is filled down, never across, which would spread a note over a row."""

    column: int
    top: int
    bottom: int


def _check_archive(file: IO[bytes]) -> None:
    """calamine stops reading a part before its checksum, and so would take damage for data."""
    if file.read(2) == b"PK":
        with zipfile.ZipFile(file) as archive:
            if part := archive.testzip():
                raise zipfile.BadZipFile(f"{part} fails its checksum")
    file.seek(0)


def _sheet_names(path: Path, book: "CalamineWorkbook", named: str | int | None) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if named is None:
        return [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    if str(named) not in book.sheet_names:
        raise InputError(f"{path} has no sheet {named!r}. {suggestion(named, book.sheet_names)}")
    return [str(named)]


def _open_document_merges(file: IO[bytes], name: str) -> Iterator[_Merge]:
    """calamine does not report them for this format."""

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    with zipfile.ZipFile(file) as archive:
        xml = archive.read("content.xml")
    if b"number-rows-spanned" not in xml:
        return
    for sheet in ElementTree.fromstring(xml).iter(f"{_ODS}table"):
        top = 0
        for row in sheet.iter(f"{_ODS}table-row") if sheet.get(f"{_ODS}name") == name else ():
            column = 0
            for cell in row:
                if (height := count(cell, "rows-spanned")) > 1:
                    yield _Merge(column, top, top + height - 1)
                column += count(cell, "columns-repeated")
            top += count(row, "rows-repeated")


def _load(
    book: "CalamineWorkbook", file: IO[bytes], name: str
) -> tuple["CalamineSheet", list[_Merge]]:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return sheet, list(_open_document_merges(file, name))
    ranges = sheet.merged_cell_ranges
    return sheet, [_Merge(left, top, bottom) for (top, left), (bottom, _) in ranges if bottom > top]


def _head(sheet: "CalamineSheet") -> TextRows:
    return first_rows(list(map(cell_text, row)) for row in sheet.to_python(False, HEAD_LINES))


def _choose_sheet(path: Path, heads: dict[str, TextRows], request: ReadRequest) -> str:
    if not heads:
        raise InputError(f"{path} has no visible sheet: it is damaged, or is not a workbook.")
    matches = {name: match_of(head, request) for name, head in heads.items()}
    best = max(matches.values())
    names = [name for name, match in matches.items() if match == best]
    if (usual := str(request.options.training_sheet)) in names:
        return usual
    # Where no sheet has a wanted name, the message about that name is of more use.
    if len(names) > 1 and best.n_wanted >= request.has_header:
        raise InputError(
            f"{path} has several sheets that fit: {listed(names)}. "
            "Name one under `read.sheet` (or with --sheet), or save it as a file of its own."
        )
    return names[0]


def read_workbook(content: FileContent, request: ReadRequest) -> RawTable:
    from python_calamine import CalamineWorkbook

    path, named = content.path, request.options.sheet
    with decoding(path, "a workbook"), content.seekable() as file:
        _check_archive(file)
        book = CalamineWorkbook.from_filelike(file)  # not by path: the extension may be wrong
        sheets = {name: _load(book, file, name) for name in _sheet_names(path, book, named)}
        heads = {name: _head(sheet) for name, (sheet, _) in sheets.items()}
    chosen = _choose_sheet(path, heads, request)
    sheet, merges = sheets[chosen]

    def body(header: TableHeader) -> Iterator[pd.DataFrame]:
        with decoding(path, "a workbook"):
            rows = sheet.to_python(False)
        for column, top, bottom in merges:
            if header.skip <= top < len(rows) and column < len(rows[top]):
                for row in rows[top + 1 : bottom + 1]:
                    row[column] = rows[top][column]
        cells = pd.DataFrame(rows[header.skip :], columns=range(header.width), dtype=object)
        yield numbered(cells.mask(cells == ""), header.skip + 1)

    def notes(header: TableHeader) -> list[str]:
        remarks = []
        if named is None and len(book.sheet_names) > 1:
            remarks.append(f"The sheet {chosen!r} was read, out of {listed(book.sheet_names)}.")
        if n_merged := sum(merge.top >= header.skip for merge in merges):
            remarks.append(f"{plural(n_merged, 'merged cell')} gave a value to each row covered.")
        return remarks

    return RawTable(heads[chosen], body, notes=notes)
