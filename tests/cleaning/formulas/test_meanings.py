"""Each formula gives the same cells here, in DuckDB, and through its SQL in each engine."""

import re
from datetime import UTC
from functools import cache
from itertools import compress

import duckdb
import pyarrow as pa
import pytest

from databases import DIALECTS, read_in_sql
from formula_cases import CASES, INPUTS, TABLE
from running import ROOT
from treeport.cleaning.derivation import SourceTable
from treeport.cleaning.formulas import formula
from treeport.cleaning.formulas.formula import Formula
from treeport.cleaning.formulas.translate import ALIASES, FUNCTIONS
from treeport.config import ReadOptions
from treeport.export.sql.engines import Unsupported
from treeport.table.columns.parser import Parser


@cache
def duck():
    database = duckdb.connect(config={"threads": 1})
    database.register("data", pa.table(TABLE))
    return database


def computed(one):
    return one.apply(SourceTable(TABLE, Parser("table", ReadOptions([], [])))).to_pylist()


def as_cell(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) or hasattr(value, "year"):
        return " ".join(str(value).removesuffix(" 00:00:00").split()) or None
    return None if value is None else float(value)


@pytest.mark.parametrize("text", CASES, ids=lambda text: text[:40])
def test_a_formula_means_what_it_does_in_duckdb(text):
    one = Formula("new", text, INPUTS)
    cells = list(map(as_cell, computed(one)))
    expected = [
        as_cell(row[0]) for row in duck().execute(f"SELECT {CASES[text]} FROM data").fetchall()
    ]
    assert cells == [
        pytest.approx(own, rel=1e-14) if isinstance(own, float) else own for own in expected
    ]


@pytest.mark.parametrize("text", CASES, ids=lambda text: text[:40])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_its_sql_gives_the_same_cells(dialect, text):
    one, is_server = Formula("new", text, INPUTS), dialect not in ("sqlite", "duckdb")
    cells = [
        own.replace(tzinfo=UTC).timestamp() if hasattr(own, "year") else own
        for own in computed(one)
    ]

    def run():
        return read_in_sql(
            dialect, pa.table(TABLE), lambda row: row.derive("new").sql, derived=(one,)
        )

    if is_server and "regexp" in text:
        with pytest.raises(Unsupported, match=r"uses regexp_.*export to DuckDB"):
            run()
        return
    found, is_read = run()
    gives_up_on = {
        "postgres": r"x % y",
        "mysql": r"upper",
        "spark": r"upper",
    }  # a fractional divisor; ß
    assert all(is_read) or (is_server and re.search(gives_up_on[dialect], text) and any(is_read))
    expected = list(compress(cells, is_read))  # to the last digit
    if dialect == "spark" and re.search(r"\b(exp|power|sin|acos|atan)\(", text):
        # Java has its own maths library.
        expected = [own and pytest.approx(own, rel=1e-14, abs=1e-15) for own in expected]
    assert list(compress(found, is_read)) == expected


def test_every_function_is_tested_and_in_the_manual():
    manual = set(re.findall(r"\w+", (ROOT / "docs/formulas.md").read_text(encoding="utf-8")))
    assert set(FUNCTIONS) <= set(re.findall(r"(\w+)\(", " ".join(CASES)))
    assert {*FUNCTIONS, *ALIASES} <= manual


def test_batches_of_rows_change_nothing(monkeypatch):
    one = Formula("new", "split_part(s, ',', 2) || coalesce(left(t, i), year(d))", INPUTS)
    whole = computed(one)
    monkeypatch.setattr(formula, "_BATCH_BYTES", 50_000)
    assert computed(one) == whole
