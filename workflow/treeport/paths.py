"""Where the workflow's own files are: beside the package in a checkout, inside it in a wheel."""

import re
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(PROJECT / "Snakefile")
SCHEMAS = PROJECT / "workflow" / "schemas"
_TABLE_LOGS = {
    "_delta_log": "a Delta Lake",
    ".hoodie": "a Hudi",
    "metadata/*.metadata.json": "an Iceberg",
}
_NOT_ON_WINDOWS = re.compile(r'[:*?"|]|\.$|^(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$)', re.I)


def is_reserved(name: str) -> bool:
    """Whether this system refuses the name for a folder, although others take it."""
    return sys.platform == "win32" and bool(_NOT_ON_WINDOWS.search(name))


def table_files(table: Path) -> list[Path]:
    """A table's file, or the parts in its folder without the markers that Spark leaves there."""
    if not table.is_dir():
        return [table]
    files = (
        path
        for path in table.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "_")) for part in path.relative_to(table).parts)
    )
    return sorted(files, key=lambda path: path.parts)  # Windows would ignore the letters' case


def lakehouse_format(folder: Path, parts: list[Path]) -> str | None:
    """The kind of table whose log, in any folder above the parts, says which rows count."""
    inner = {folder, *(part.parent for part in parts)}
    folders = {above for one in map(Path.resolve, inner) for above in (one, *one.parents)}
    for log, kind in _TABLE_LOGS.items():
        if any(any(one.glob(log)) for one in folders):
            return kind
    return None
