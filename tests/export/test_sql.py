"""Whole models as queries, run in real engines and compared with `predict`."""

import re
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from databases import DIALECTS, assert_same_answers, run_model, run_query, sql_predictions
from tables import TREES, builder_for, customers, finished, fitted, following, with_surprises
from treeport.cli.main import main
from treeport.errors import InputError
from treeport.explain.rules import rules_text
from treeport.export.sql import to_sql
from treeport.export.sql.engines import ENGINES
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.ranges import Ranges, Widening
from treeport.models.saving.storage import save
from treeport.scores.decision import Cutoff, Decision

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
each_engine = pytest.mark.parametrize("dialect", DIALECTS)
FOREST = {"kind": "forest", "params": {"n_estimators": 30, "max_depth": 5}}
BOOST = {"kind": "boost", "params": {"n_estimators": 30}}
DERIVED = {"derive": {"rate": "spend / visits", "kind": "left(plan, 1) || year(joined)"}}
MODELS = {
    **TREES,
    "forest": FOREST | {"clean": DERIVED},
    "forest of classes": FOREST | {"target": "plan"},
    "forest of numbers": FOREST | {"target": "spend"},
    "boost": BOOST,
    "boost of classes": BOOST | {"target": "plan"},
    "boost of numbers": BOOST | {"target": "spend"},
}
CALIBRATION = Calibration([1.0, 0.4, 0.7, 0.2], floor=0.01, slope=1.7)
WIDENINGS = [
    Widening(None, [40.0, 60.0], [1.0, 2.0, 3.0, 4.0]),
    Widening(0, [3.0], [0.5, 1.5, 2.5]),
    Widening(1, [0.5, 2.5], [1.0, 1.1, 1.2, 1.3]),
]


@pytest.fixture(scope="module")
def model_of(tmp_path_factory):
    models = {}

    def model(name):
        if name not in models:
            folder = tmp_path_factory.mktemp("model")
            models[name] = fitted(folder, customers(400), **MODELS[name])[0]
        return models[name]

    return model


@pytest.mark.parametrize("name", MODELS)
@each_engine
def test_typed_and_all_text_rows_with_missing_values_and_new_categories(model_of, dialect, name):
    model, rows = model_of(name), with_surprises(customers(100, seed=5))
    assert model.trees.n_leaves > 20
    assert_same_answers(model, rows, dialect)
    as_imported = rows.astype(str).fillna("?").map(lambda cell: f" {cell.title()}")
    assert_same_answers(model, as_imported, dialect)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("forest", {"decision": Decision(Cutoff(0, 0.3))}),
        ("boost", {"calibration": Calibration([1.0, 0.1], slope=20.0)}),
        ("forest of classes", {"calibration": CALIBRATION}),
        ("boost of classes", {"decision": Decision(gains=np.diag([1.0, 3, 2, 1]).tolist())}),
    ],
)
@each_engine
def test_calibration_and_the_decision(model_of, dialect, name, changes):
    rows, model = customers(200, seed=5), replace(model_of(name), **changes)
    assert (model.predict(rows) != model_of(name).predict(rows)).any()
    assert_same_answers(model, rows, dialect)


@pytest.mark.parametrize("link", ["sum", "exp"])
@each_engine
def test_a_regression_has_its_range(model_of, dialect, link):
    model, rows = model_of("boost of numbers"), with_surprises(customers(100, seed=5))
    ranges = Ranges(20.0, 35.0, WIDENINGS, stops_at_zero=True)
    model = replace(model, ranges=ranges, ensemble=model.ensemble._replace(link=link))
    result = assert_same_answers(model, rows, dialect)
    assert list(result) == ["prediction", "low", "high", "unreadable"]
    assert result[["low", "high"]].to_numpy(float) == pytest.approx(
        np.asarray(model.predict_range(rows))
    )


@each_engine
def test_a_model_as_a_run_leaves_it_returns_its_id_and_rule(tmp_path, dialect):
    frame = customers(300).assign(key=range(1000, 1300))
    builder = builder_for(tmp_path, frame, params={"max_depth": 4}, id="key")
    model, dataset = finished(builder)[0], builder.dataset
    result = run_query(dialect, to_sql(model, dialect), frame).sort_values("key")
    assert list(result) == ["prediction", "key", "p_left", "p_stayed", "rule", "unreadable"]
    assert result["prediction"].tolist() == model.predict(frame).tolist()
    counts = result["rule"].value_counts().sort_index()
    listed = re.findall(r"training: (\d+) row.*test: (\d+|no) row", rules_text(model, dataset))
    assert counts.tolist() == [int(train) + int(test.replace("no", "0")) for train, test in listed]


@each_engine
def test_markup_in_names_and_values_stays_text(tmp_path, dialect):
    values = ["$5-$10", "O'Neil", "a\\", "\\'; --", "'); DROP TABLE data; --", "{0} */ 🙂", "%_"]
    labels = ["<=50K", 'a"b`]', "it's\\", 'a"b`]', "it's\\", "<=50K", "it's\\"]
    name = "R&D \"size\" `[x]` {0} '--' \\ /*"
    frame = pd.DataFrame({name: values * 8, "y": labels * 8})
    model = fitted(tmp_path, frame.to_parquet(), "y")[0]
    for table in ("cleaned", 'x"; `y`'):
        assert run_model(model, frame, dialect, table)["prediction"].tolist() == labels * 8


@each_engine
def test_training_categories_with_any_spaces_accents_and_marks_are_found(tmp_path, dialect):
    hits = ["a\xa0b", "c\td", "e\r\n     f", "g\u200bh", "cafe\u0301", "it’s", "it's", "東\u3000京"]
    frame = following([*hits, "ab", "a c", "cafe"], hits)
    model = fitted(tmp_path, frame.to_parquet(), "y")[0]
    expected = ["hit" if cell in hits else "miss" for cell in frame["x"]]
    assert sql_predictions(model, frame, dialect) == expected


@each_engine
def test_names_that_an_engine_would_confuse_stay_apart(tmp_path, dialect):
    names = ["rule", "Prediction", "a-b", "a+b", "é", "e", "x" * 55 + "1", "x" * 55 + "2", "日本"]
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 50, (300, 9)), columns=names)
    model = fitted(tmp_path, frame.assign(y=frame.sum(axis=1) > 220), "y", **FOREST)[0]
    assert sql_predictions(model, frame, dialect) == model.predict(frame).astype(str).tolist()


@each_engine
def test_a_tree_without_splits(tmp_path, dialect):
    model = fitted(tmp_path, customers(), params={"ccp_alpha": 1.0})[0]
    assert_same_answers(model, customers(), dialect)
    assert len(run_query(dialect, to_sql(model, dialect), customers())) == 200


@each_engine
def test_a_tree_that_is_hundreds_deep(tmp_path, dialect):
    frame = pd.DataFrame({"x": np.repeat(np.arange(300) / 7, 4), "y": np.arange(1200) // 4 % 2})
    model = fitted(tmp_path, frame, "y", split={"independent": True})[0]
    assert model.trees.n_leaves > 250
    assert_same_answers(model, frame[::4], dialect)


@each_engine
def test_a_cell_that_sql_cannot_read_gives_null_and_names_its_column(tmp_path, dialect):
    model = fitted(tmp_path, following(["1.5", "2.5", "30"], ["30"]), "y")[0]
    result = run_model(model, pd.DataFrame({"x": ["30", "３０"]}), dialect)
    assert result.iloc[0].tolist()[::4] == ["hit", None]
    assert result.iloc[1].tolist() == [None, None, None, None, "x"]


def test_stray_words_decimal_commas_and_numbered_labels(tmp_path):
    frame = pd.DataFrame(
        {"x": [f"{i},5" for i in range(-20, 20)] + ["unknown"] * 4, "y": [-1] * 35 + [1] * 9}
    )
    model = fitted(tmp_path, frame, "y")[0]
    assert sql_predictions(model, frame) == model.predict(frame).tolist()
    assert sql_predictions(model, frame)[-1] == 1


@pytest.mark.parametrize("style", ["${:,.2f}", "({:.1f})", "{:.1f} %", "{:.3f}"])
def test_numbers_with_signs_new_stray_words_and_a_padded_header(tmp_path, style):
    numbers = [37.5 * i for i in range(1, 61)]
    frame = pd.DataFrame(
        {"x ": map(style.format, numbers), "y": [abs(x - 900) < 400 for x in numbers]}
    )
    model = fitted(tmp_path, frame, "y")[0]
    rows = pd.concat([frame, pd.DataFrame({"x ": ["n.a.", "-", "ca. 700"]})])
    assert sql_predictions(model, rows) == model.predict(rows).astype(str).tolist()


@pytest.mark.parametrize("words", [("yes", "no"), ("t", "f"), ("TRUE", "FALSE")])
def test_a_column_that_duckdb_reads_as_boolean(tmp_path, words):
    frame = following(words, words[:1])
    model = fitted(tmp_path, frame, "y")[0]
    database = duckdb.connect(config={"threads": 1})
    database.read_csv(tmp_path / "table.csv").create("data")
    assert database.table("data").types[0] == "BOOLEAN"
    assert database.sql(to_sql(model, "duckdb")).df()["prediction"].tolist() == ["hit", "miss"] * 40


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "tsql"])
def test_the_dialects_that_are_not_run_parse_and_use_functions_that_sqlglot_knows(
    model_of, dialect
):
    tree = sqlglot.parse_one(to_sql(model_of("forest"), dialect, "db.sales.rows"), dialect)
    unknown = {call.name for call in tree.find_all(sqlglot.exp.Anonymous)}
    assert unknown <= {
        "IS_VARCHAR",
        "TO_JSON",
        "NCHAR",
    }
    assert ["prediction", "p_left", "p_stayed", "unreadable"] in [
        select.named_selects for select in tree.find_all(sqlglot.exp.Select)
    ]
    (source,) = (table for table in tree.find_all(sqlglot.exp.Table) if table.alias)
    assert [part.name for part in source.parts] == ["db", "sales", "rows"]


def test_sql_server_gets_statements_within_its_limit_on_names_and_constants(model_of, monkeypatch):
    monkeypatch.setitem(ENGINES, "tsql", replace(ENGINES["tsql"], most_operands=400))
    statements = sqlglot.parse(to_sql(model_of("forest"), "tsql"), "tsql")
    assert not any(statement.find(sqlglot.exp.CTE) for statement in statements)  # it inlines them
    operands = (sqlglot.exp.Column, sqlglot.exp.Literal, sqlglot.exp.National)
    counts = [len(list(statement.find_all(*operands))) for statement in statements]
    assert sum(counts) > 2000
    assert max(counts) < 450  # with the columns that a step only passes on


def test_steps_in_temporary_tables_give_the_same_answers_and_leave_none(model_of, monkeypatch):
    monkeypatch.setitem(ENGINES, "duckdb", replace(ENGINES["duckdb"], most_operands=400))
    model, database = model_of("forest"), duckdb.connect(config={"threads": 1})
    database.from_df(rows := customers(100, seed=5)).create("data")
    *steps, last, dropping = database.extract_statements(to_sql(model, "duckdb"))
    for statement in steps:
        database.execute(statement)
    found = database.execute(last).df()[["p_left", "p_stayed"]].to_numpy()
    assert found == pytest.approx(model.predict_proba(rows), abs=1e-12)
    assert database.execute(dropping).execute("SHOW TABLES").fetchall() == [("data",)]


def test_sql_server_makes_no_text_of_a_cell_in_a_way_that_loses_some_of_it(model_of):
    query = to_sql(model_of("forest"), "tsql")
    assert "SQL_VARIANT" not in query  # which takes no NVARCHAR(MAX)
    assert not re.search(r"AS N?VARCHAR", query)  # a cast keeps six digits of a float


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"most_bytes": 20_000}, "20,000 bytes that SQL Server takes.*n_estimators"),
        ({"deepest_case": 2}, "nested more than 2 deep.*max_depth"),
        ({"most_columns": 5}, "columns in one step.*clean.drop"),
        ({"most_operands": 60}, "names and constants.*SQL Server takes 60"),
        ({"most_steps": 5}, "steps, and SQL Server takes 5"),
    ],
)
def test_a_model_too_large_for_an_engine_is_refused(model_of, monkeypatch, limit, message):
    monkeypatch.setitem(ENGINES, "tsql", replace(ENGINES["tsql"], **limit))
    with pytest.raises(InputError, match=message):
        to_sql(model_of("forest"), "tsql")


def test_a_wide_table_is_read_in_batches(tmp_path, monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 20)).round(3)).add_prefix("x")
    model = fitted(tmp_path, frame.assign(y=frame.sum(axis=1) > 0), "y", **FOREST)[0]
    monkeypatch.setitem(ENGINES, "sqlite", replace(ENGINES["sqlite"], most_columns=40))
    rows = frame.astype(str)
    rows.loc[0, "x1"] = rows.loc[1, "x19"] = "３"
    result = run_model(model, rows)
    assert "reading_batch_4" in to_sql(model)
    assert result["unreadable"][:3].tolist() == ["x1", "x19", None]
    assert result["prediction"][2:].tolist() == model.predict(frame[2:]).astype(str).tolist()


def test_sqlite_takes_a_tree_as_deeply_nested_as_is_allowed():
    nested = "1"
    for _ in range(ENGINES["sqlite"].deepest_case):
        nested = (
            f"CASE WHEN x < 0 THEN 0 WHEN NOT x IN (7, -8) OR x IS NULL THEN {nested} ELSE 0 END"
        )
    query = (
        f"WITH a AS (SELECT x FROM data), b AS MATERIALIZED (SELECT x, 1 + {nested} AS y FROM a)"
    )
    assert run_query("sqlite", f"{query} SELECT y FROM b", pd.DataFrame({"x": [1]}))["y"][0] == 2


def test_the_command(model_of, tmp_path, capsys):
    model, output = model_of("boost"), tmp_path / "out.sql"
    save(model, tmp_path / "model.npz")
    command = ["export", str(tmp_path / "model.npz"), "--to", "sql", "-o", str(output)]
    main(command)
    assert output.read_text("utf-8") == to_sql(model)
    main([*command, "--dialect", "PostgreSQL", "--table", "a.b", "--id", "key"])
    assert output.read_text("utf-8") == to_sql(model, "postgres", "a.b", id="key")
    assert "never been run" not in capsys.readouterr().err
    main([*command, "--dialect", "mssql"])
    assert "never been run in SQL Server" in capsys.readouterr().err
    for flags, message in (
        (["--dialect", "duckbd"], "mean 'duckdb'"),
        (["--table", "a."], "schema"),
    ):
        with pytest.raises(SystemExit, match=message):
            main([*command, *flags])
    output.write_text("SELECT 'mine'")
    with pytest.raises(SystemExit, match="--force"):
        main(command)
    assert output.read_text() == "SELECT 'mine'"
