"""A model, with its cleaning, as one SELECT over the raw columns."""

from pathlib import Path

from treeport.errors import InputError, suggestion
from treeport.export.sql.engines import ALIASES, ENGINES, QUERY_HEADER
from treeport.models.fitted.model import Model
from treeport.table.values.clocks import is_zone


def holds_query(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(QUERY_HEADER)) == QUERY_HEADER.encode()


def columns_without_zone(model: Model) -> list[str]:
    """The columns whose training cells gave local times with offsets, which do not name a zone."""
    clocks = {column.name: column.clock for column in model.cleaning.typed_columns}
    return [name for name, clock in clocks.items() if clock.offsets and not clock.zone]


def dialect_named(dialect: str) -> str:
    name = ALIASES.get(dialect.lower(), dialect.lower())
    if name not in ENGINES:
        raise InputError(
            f"{dialect!r} is not a dialect of SQL here. {suggestion(dialect, ENGINES)}"
        )
    return name


def to_sql(
    model: Model,
    dialect: str = "sqlite",
    table: str = "data",
    id: str | bool = True,
    time_zone: str | None = None,
) -> str:
    """`table` may be given as schema.table. `id` is the column to pass on: True for the model's."""
    # sqlglot takes a while to load.
    from treeport.export.sql.query import Query

    name = dialect_named(dialect)
    parts = table.split(".")
    if not all(parts) or len(parts) > 3:
        raise InputError(
            f"{table!r} is not a table's name. Write table, schema.table or database.schema.table."
        )
    if time_zone is not None and not is_zone(time_zone):
        raise InputError(f"{time_zone!r} is not a time zone. Name one such as America/New_York.")
    return Query(model, name, parts, model.id if id is True else id or None, time_zone).text()
