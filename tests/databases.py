"""Runs a query on some rows in a real engine.

SQLite and DuckDB need no server. PostgreSQL and MariaDB are used under `.ci/with-databases`, which
names the folder of their sockets in TREEPORT_TEST_SOCKETS. Spark is used under `.ci/with-spark`.
"""

import os
import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from types import SimpleNamespace

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from treeport.export.sql import to_sql
from treeport.export.sql.row import RowReader
from treeport.export.sql.steps import QuerySteps
from treeport.export.sql.writer import Writer
from treeport.models.fitted.model import FileReading

SOCKETS = os.environ.get("TREEPORT_TEST_SOCKETS")
NEEDS_SERVER = [
    pytest.mark.server,
    pytest.mark.skipif(not SOCKETS, reason="runs under .ci/with-databases"),
]
NEEDS_SPARK = [
    pytest.mark.spark,
    pytest.mark.skipif("TREEPORT_TEST_SPARK" not in os.environ, reason="runs under .ci/with-spark"),
]
DIALECTS = [
    "sqlite",
    "duckdb",
    *(pytest.param(one, marks=NEEDS_SERVER) for one in ("postgres", "mysql")),
    pytest.param("spark", marks=NEEDS_SPARK),
]
_TYPES = {
    "double": "DOUBLE PRECISION",
    "int64": "BIGINT",
    "bool": "BOOLEAN",
    "date32": "DATE",
    "timestamp": "TIMESTAMP",
}


def _sqlite():
    database = sqlite3.connect(":memory:")
    for name in ("regexp_matches", "regexp_extract", "regexp_replace"):

        @cache
        def call(*values, name=name):
            marks = ", ".join("?" * len(values))
            return _connection("duckdb").execute(f"SELECT {name}({marks})", values).fetchone()[0]

        database.create_function(name, -1, call)
    return database


@cache
def _connection(dialect):
    if dialect == "sqlite":
        return _sqlite()
    if dialect == "duckdb":
        return duckdb.connect(config={"threads": 1})
    if dialect == "postgres":
        import pg8000.dbapi

        database = pg8000.dbapi.connect(
            "treeport", unix_sock=f"{SOCKETS}/.s.PGSQL.5432", database="postgres"
        )
        database.autocommit = True
        return database
    import pymysql

    return pymysql.connect(
        unix_socket=f"{SOCKETS}/mariadb.sock", user="root", database="treeport", autocommit=True
    )


@cache
def spark():
    """A session on one core, which listens on loopback alone and has no web pages."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # In short work, the optimising compiler and parallel collector cost more than they save.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.warehouse.dir": _spark_folder().name,
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


@cache
def _spark_folder():
    return tempfile.TemporaryDirectory(prefix="treeport-spark.")


def _run_in_spark(query, rows, table):
    """The rows are in a file, since Spark generates no code for those that it holds itself."""
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(rows, f"{folder}/rows.parquet", coerce_timestamps="us")
        spark().read.parquet(folder).createOrReplaceTempView(f"`{table.replace('`', '``')}`")
        result = spark().sql(query)
        return pd.DataFrame(
            list(map(tuple, result.collect())), columns=result.columns, dtype=object
        )


def _fill(cursor, dialect, table, rows):
    mark = "`" if dialect == "mysql" else '"'
    table, *names = (
        mark + one.replace(mark, mark * 2) + mark for one in (table, *rows.column_names)
    )
    types = [_TYPES.get(str(one).partition("[")[0], "TEXT") for one in rows.schema.types]
    zones = [getattr(one, "tz", None) for one in rows.schema.types]
    types = ["TIMESTAMPTZ" if zone else one for one, zone in zip(types, zones, strict=True)]
    if dialect == "mysql":
        types = [one.replace("TIMESTAMP", "DATETIME(6)") for one in types]
    cursor.execute(f"DROP TABLE IF EXISTS {table}")
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(names, types, strict=True))
    cursor.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
    if dialect == "duckdb":
        cursor.from_arrow(rows.rename_columns([f"c{n}" for n in range(len(names))])).create_view(
            "given"
        )
        cursor.execute(f"INSERT INTO {table} SELECT * FROM given")
        return
    cells = zip(*(column.to_pylist() for column in rows.columns), strict=True)
    values = [str(one) if hasattr(one, "year") else one for row in cells for one in row]
    row = f"({', '.join(['?' if dialect == 'sqlite' else '%s'] * len(names))})"
    cursor.execute(f"INSERT INTO {table} VALUES {', '.join([row] * len(rows))}", values)


def run_query(dialect, query, rows, table="data"):
    """`rows` is a frame or an Arrow table. Its columns keep their types."""
    if isinstance(rows, pd.DataFrame):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    if dialect == "spark":
        return _run_in_spark(query, rows, table)
    with closing(_connection(dialect).cursor()) as cursor:
        _fill(cursor, dialect, table, rows)
        cursor.execute(query)
        return pd.DataFrame(
            list(cursor.fetchall()), columns=[one[0] for one in cursor.description], dtype=object
        )


def run_model(model, rows, dialect="sqlite", table="data"):
    """The query's result, in the order of the rows."""
    query = to_sql(model, dialect, table, id="row number")
    result = run_query(dialect, query, rows.assign(**{"row number": range(len(rows))}), table)
    return result.sort_values("row number").drop(columns="row number").reset_index(drop=True)


def assert_same_answers(model, rows, dialect):
    result = run_model(model, rows, dialect)
    assert result["unreadable"].isna().all()
    found, expected = result["prediction"].tolist(), model.predict(rows).tolist()
    assert found == (expected if model.is_classifier else pytest.approx(expected, rel=1e-12))
    if model.is_classifier:
        probabilities = result[[f"p_{one}" for one in model.target.levels]].to_numpy(float)
        assert probabilities == pytest.approx(model.predict_proba(rows), abs=1e-12)
    return result


def read_in_sql(dialect, rows, read, derived=(), decimal=None):
    """What `read(row)` gives for the rows of an Arrow table, and whether each could be read."""
    cleaning = SimpleNamespace(derived=derived, inputs=rows.column_names)
    reading = FileReading(True, 2, ["NA", "?"], [], decimal)
    steps = QuerySteps(Writer(dialect), ["data"])
    row = RowReader(SimpleNamespace(cleaning=cleaning, reading=reading), steps)
    outputs = {"place": row.cell("place"), "value": read(row), "unreadable": row.unreadable()}
    query = steps.query(outputs)
    result = run_query(dialect, query, rows.append_column("place", pa.array(range(len(rows)))))
    result = result.sort_values("place")
    return result["value"].tolist(), result["unreadable"].isna().tolist()


def sql_predictions(model, rows, dialect="sqlite"):
    return run_model(model, rows, dialect)["prediction"].tolist()
