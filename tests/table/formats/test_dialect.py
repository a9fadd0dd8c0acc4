"""Whatever `csv` and pandas write is read back cell for cell."""

import csv
import io
import random

import pandas as pd
import pytest

from table_files import cells_of
from treeport.errors import InputError
from treeport.table.formats.dialect import CsvDialect
from treeport.table.rows import raw_table

PIECES = [*'abé1,,;|\t\n\n""\'\\\\ #', "y", "D:\\tmp", '\\"', "\\,", "  ", "\r\n"]


def random_table(rng):
    pieces = rng.sample(PIECES, rng.randint(2, len(PIECES)))

    def cell():
        return "".join(rng.choices(pieces, k=rng.choice([0, 1, 1, 3, 8])))

    n_rows = rng.choice([4, 40, 250])
    columns = {f"c{n}": [cell() for _ in range(n_rows)] for n in range(rng.randint(1, 4))}
    columns["y"] = [str(row % 2) for row in range(n_rows)]
    return dict(rng.sample(list(columns.items()), len(columns)))


def by_csv(table, separator, **options):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, **options)
    writer.writerows([table, *zip(*table.values(), strict=True)])
    return file.getvalue()


def by_pandas(table, separator, **options):
    return pd.DataFrame(table).to_csv(index=False, sep=separator, **options)


def tidied(table):
    return {
        name: [cell.replace("\r\n", "\n").strip() or None for cell in cells]
        for name, cells in table.items()
    }


@pytest.mark.parametrize("write", [by_csv, by_pandas])
def test_random_tables_come_back_wherever_the_chunks_end(tmp_path, monkeypatch, write):
    for seed in range(80):
        rng = random.Random(seed)
        table = random_table(rng)
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        text = write(table, rng.choice(",;\t|"), quoting=quoting)
        monkeypatch.setattr(raw_table, "_CELLS_IN_A_CHUNK", rng.choice([30, 200, 10_000]))
        assert cells_of(tmp_path, text) == tidied(table), seed


def test_random_tables_without_a_header_come_back(tmp_path):
    for seed in range(40):
        rng = random.Random(seed)
        table = random_table(rng)
        text = by_pandas(table, rng.choice(",;\t|"), header=False)
        found = cells_of(tmp_path, text, ["column_1"], header=False)
        assert list(found.values()) == list(tidied(table).values()), seed


@pytest.mark.parametrize("n_before", [0, 300])
def test_empty_cells_between_single_spaces(tmp_path, n_before):
    table = {
        "a": ["1"] * n_before + ["", "2", "3"] * 3,
        "b": ["x z"] * n_before + ["4", "", "5"] * 3,
        "y": ["0"] * n_before + ["1", "0", ""] * 3,
    }
    assert cells_of(tmp_path, by_pandas(table, " ")) == tidied(table)


@pytest.mark.parametrize("escape", [None, "\\"])
def test_the_quick_check_of_quotes_agrees_with_a_strict_parse(escape):
    rng, dialect = random.Random(0), CsvDialect(",", escape=escape)
    for _ in range(500):
        text = "".join(rng.choices('aé,"""\n \\', k=rng.randint(1, 9))) + "z\n"
        try:
            passes = bool(list(dialect.split(io.StringIO(text), strict=True)))
        except csv.Error:
            passes = False
        assert dialect.is_well_quoted(dialect.standard(text)) == passes, text


@pytest.mark.parametrize(
    "cells",
    [
        ["Flat 1, 5 High St\nLeeds, UK", "b"],
        ["D:\\tmp", "a\\,b"] * 14 + ["two\nlines", "c"],
    ],
)
def test_cells_that_look_like_rows_or_escapes(tmp_path, cells):
    table = {"x": cells, "z": cells[::-1], "y": ["1"] * len(cells)}
    assert cells_of(tmp_path, by_pandas(table, ",")) == table


@pytest.mark.parametrize("n_before", [0, 300])
@pytest.mark.parametrize(
    ("separator", "written", "meant"),
    [
        (",", r'"D:\tmp, \"new\""', r'D:\tmp, "new"'),
        (",", r"a\,b", "a,b"),
        (",", '"a, b"  ', "a, b"),
        (",", '5" nail', '5" nail'),
        ("\t", '"Good" she said', '"Good" she said'),
        ("\t", '"Good', '"Good'),
    ],
)
def test_other_ways_to_quote_wherever_they_first_show(
    tmp_path, n_before, separator, written, meant
):
    text = "".join(
        f"{x}{separator}y{n or ''}\n" for n, x in enumerate(["x", *"a" * n_before, written])
    )
    assert cells_of(tmp_path, text)["x"] == [*"a" * n_before, meant]


@pytest.mark.parametrize("rows", ['"a,1\nb,2\n"c,3\n', '"Big" Al,1\n', 'a,"1\n', '"a "b" c",1\n'])
@pytest.mark.parametrize("n_before", [0, 300])
def test_stray_quotes_are_named_by_their_row(tmp_path, rows, n_before):
    with pytest.raises(InputError, match=f"stray or unclosed quote in row {n_before + 2}\\."):
        cells_of(tmp_path, "x,y\n" + "a,1\n" * n_before + rows)
