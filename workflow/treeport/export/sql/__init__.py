"""A model, with its cleaning, as one SELECT over the raw columns."""

from pathlib import Path

from treeport.errors import InputError, suggestion
from treeport.export.sql.engines import ENGINES, FIRST_WORDS, OTHER_NAMES
from treeport.models.model import Model


def holds_query(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(FIRST_WORDS)) == FIRST_WORDS.encode()


def to_sql(
    model: Model, dialect: str = "sqlite", table: str = "data", id: str | bool = True
) -> str:
    """`table` may be given as schema.table. `id` is the column to pass on: True for the model's."""
    # sqlglot takes a while to load.
    from treeport.export.sql.query import Query

    name = OTHER_NAMES.get(dialect.lower(), dialect.lower())
    if name not in ENGINES:
        raise InputError(
            f"{dialect!r} is not a dialect of SQL here. {suggestion(dialect, ENGINES)}"
        )
    parts = table.split(".")
    if not all(parts) or len(parts) > 3:
        raise InputError(
            f"{table!r} is not a table's name. Write table, schema.table or database.schema.table."
        )
    return Query(model, name, parts, model.id if id is True else id or None).text()
