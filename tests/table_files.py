"""Makes files, and reads their cells back."""

import io
import zipfile
from pathlib import Path

from msgspec import structs

from treeport.config import ReadOptions
from treeport.table.read import TableFile

OPTIONS = ReadOptions([], [])


def cells_of(folder, content, wanted=("y",), header=True, trained_on=None, **options):
    """`content` is the text or bytes of a file, or a path."""
    path = content
    if not isinstance(content, Path):
        path = folder / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = TableFile(path, structs.replace(OPTIONS, **options), wanted, header, trained_on)
    return {name: column.to_pylist() for name, column in table.read().columns.items()}


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()
