"""`clean.derive`, from the config to the saved model and its SQL."""

import json
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import treeport
from databases import sql_predictions
from tables import column_of, config_for, customers, dataset_of, fitted, with_surprises
from treeport.dataset.prepare import Preparation
from treeport.dataset.rows.roles import find_roles
from treeport.errors import InputError
from treeport.export.sql import to_sql
from treeport.models.saving.storage import save
from treeport.records import read_arrays, write_arrays

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
AT_RANDOM = {"independent": True}


def cells_of(folder, cells, text, **clean):
    """A formula's cells for a column named `a`."""
    frame = pd.DataFrame({"a": cells * 20, "y": np.arange(20 * len(cells)) // len(cells) % 2})
    frame["other"] = np.arange(len(frame)) % 7  # so that something is left to learn from
    config = config_for(
        folder, frame, "y", clean={"derive": {"new": text}, **clean}, split=AT_RANDOM
    )
    return Preparation(config).features.source.cells["new"].to_pylist()[: len(cells)]


@pytest.mark.parametrize(
    ("cells", "text", "expected"),
    [
        (["1,5", "2,25", "NA"], "a * 2", [3, 4.5, None]),
        (["12 kg", "7 kg", "9 kg"], "A + 1", [13, 8, 10]),
        (["12 kg", "7 kg", "9 kg"], "right(a, 2)", ["kg"] * 3),
        ([1, 2, 3, 4, 5, -9999], "coalesce(a, 0)", [1, 2, 3, 4, 5, 0]),
        ([1, 2, 3, 4, 5, -9999], "length(a)", [1, 1, 1, 1, 1, None]),
        (["31/01/2024", "02/03/2024"], "month(a)", [1, 3]),
        (["31/01/2024", "02/03/2024"], "left(`a`, 7)", ["2024-01", "2024-03"]),
        (["01234", "90210"], 'left("a", 2)', ["01", "90"]),
        (["01234", "90210"], "a + 1", [1235, 90211]),
        (["3.0", "4.5"], "a || 'x'", ["3x", "4.5x"]),
        (["08:30", "17:05"], "hour(a)", [8, 17]),
        (["Male", "MALE", "female", "?"], "a = 'male'", ["true", "true", "false", None]),
        (["Öl", "Gas"], "CASE a WHEN 'öl' THEN 1 ELSE 0 END", [1, 0]),
        (["Yes", "No", "y"], "a + (a = true) + (a = 'yes') + if(a, 1, 0)", [4, 0, 4]),
        (["Yes", "No", ""], "coalesce(a, 'unsure')", ["Yes", "No", "unsure"]),
        (["", ""], "coalesce(year(a + 1), 7)", [7, 7]),
        ([1, 2], 0.25, [0.25, 0.25]),
        ([1, 2], True, ["true", "true"]),
    ],
)
def test_cells_are_read_as_the_model_reads_them(tmp_path, cells, text, expected):
    assert cells_of(tmp_path, cells, text) == expected


def test_numbered_categories_are_still_numbers(tmp_path):
    assert cells_of(tmp_path, [1, 2, 10], "a * (a > 1) + (a = 1)", categorical=["a"]) == [1, 2, 10]


def test_spellings_that_are_kept_apart_match_exactly(tmp_path):
    frame = pd.DataFrame({"gene": ["AA", "aa", "Aa"] * 40, "y": [1, 0, 0] * 40})
    clean = {"derive": {"both": "(gene = 'AA') * 1"}, "drop": ["gene"], "keep": ["both"]}
    model, _ = fitted(tmp_path, frame, "y", clean=clean, split=AT_RANDOM)
    assert sql_predictions(model, frame) == model.predict(frame).tolist() == frame["y"].tolist()


@pytest.mark.parametrize(
    ("derive", "message"),
    [
        ({"a": "visits + spned"}, r"`clean.derive.a`, at character 10 \(spned\).*mean 'spend'"),
        ({"a": "1 + lenght(plan)"}, "character 5.*Did you mean 'length'"),
        ({"a": "visits + (Churn = 'left')"}, "character 11.*is the target"),
        ({"a": "b + 1", "b": "visits"}, "'b' is not made yet"),
        ({"a": "a + 1"}, "'a' is not made yet"),
        ({"Spend": "1"}, "has the name of the column 'spend'"),
        ({"a b": "1", "A_B": "2"}, "has the name of the formula 'a b'"),
        ({" ": "1"}, "has no name"),
        ({"a": " "}, "is empty"),
        ({"a": "visits +"}, "character 8.*A value is missing"),
        ({"a": "(visits + 1"}, r"Expected \)"),
        ({"a": "visits spend"}, r"character 8 \(spend\)"),
        ({"a": "plan = 'basic"}, "not closed"),
        ({"a": "avg(spend)"}, "one row at a time"),
        ({"a": "rank() OVER (ORDER BY spend)"}, "one row at a time"),
        ({"a": "visits IN (SELECT 1)"}, "one row at a time"),
        ({"a": "1; DROP TABLE data"}, "no place here"),
        ({"a": "read_text('table.csv')"}, "not a function that a formula can use"),
        ({"a": "__import__('os')"}, "not a function that a formula can use"),
        ({"a": "plan[1]"}, "cannot use this form"),
        ({"a": "visits BETWEEN SYMMETRIC 2 AND 1"}, "cannot use this form"),
        ({"a": "current_date - joined"}, "must not depend on when"),
        ({"a": "left(plan)"}, "left takes 2 arguments, not 1"),
        ({"a": "replace(plan, paper, 'x')"}, "argument 2 of replace must be text in single"),
        ({"a": "regexp_extract(plan, '(a')"}, "invalid regular expression"),
        ({"a": "regexp_extract(plan, 'a', 1)"}, "a group that the pattern lacks"),
        ({"a": "regexp_matches(plan, '(.?.?x){900}')"}, "too many counted repeats"),
        ({"a": r"regexp_replace(plan, '\B', '-')"}, "cut a character in two"),
        ({"a": "date_diff('dya', joined, joined)"}, "Did you mean 'day'"),
        ({"a": "CAST(plan AS BLOB)"}, "CAST takes"),
        ({"a": "(" * 30 + "1" + ")" * 30}, "too deeply"),
        ({"a": "NOT " * 2000 + "1"}, "too deeply|cannot be read"),
        ({"a": "1 + " * 500 + "1"}, "too deeply"),
        ({"a": "date(" * 19 + "1 +" + ")" * 19}, "too deeply|missing"),
        ({"a": "1" + " " * 20_000}, "over 10,000 characters"),
        ({f"a{number}": "1" for number in range(201)}, "can have 200 formulas"),
    ],
)
def test_mistakes_are_found_from_the_header_alone(tmp_path, derive, message):
    config = config_for(tmp_path, "", clean={"derive": derive})
    with pytest.raises(InputError, match=message):
        find_roles(config, list(customers(1)))


@pytest.mark.parametrize(
    ("derive", "message"),
    [
        ({"a": "1 + plan * 2"}, "character 5.*'plan' is text, where a number is needed. CAST"),
        ({"a": "year(spend)"}, "'spend' is a number, where a date is needed"),
        ({"a": "joined > '31/01/2021'"}, "is not a date"),
        ({"a": "replace(" * 4 + "plan" + ", 'a', 'aaaaaaaa')" * 4}, "text too long"),
        ({"a0": "plan"} | {f"a{n + 1}": f"a{n} || a{n}" for n in range(40)}, "a8.*too long"),
    ],
)
def test_mistakes_of_type_and_size(tmp_path, derive, message):
    with pytest.raises(InputError, match=message):
        dataset_of(tmp_path, customers(), clean={"derive": derive}, split=AT_RANDOM)


@pytest.mark.parametrize(
    "given", [{"id": "a"}, *({"split": {key: "a"}} for key in ("group", "order_by"))]
)
def test_a_formula_cannot_group_or_name_the_rows(tmp_path, given):
    with pytest.raises(InputError, match="names the formula 'a'"):
        dataset_of(tmp_path, customers(), clean={"derive": {"a": "visits"}}, **given)


CLEAN = {
    "derive": {
        "rate": 0.5,
        "per visit": "rate * spend / visits",
        "band": 'least(floor("per visit" / 5), 3)',
        "kind": "concat(upper(left(plan, 3)), ' ', NULL, ' ', if(paper, 'NA', 'web'))",
        "origin": "if(plan IN ('BASIC', 'GRÖßER'), 'NA', 'EU')",
        "renewal": "joined + 365",
        "busy": "visits > 3",
        "odd": "coalesce(nullif(visits, 2), -9999)",
    },
    "drop": ["spend", "visits", "plan", "paper", "joined", "rate"],
    "categorical": ["band"],
    "numeric": ["Busy"],
    "dummies": ["origin"],
    "impute": {"per_visit": {"strategy": "median", "by": "kind"}},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("derive")
    model, dataset = fitted(folder, customers(400), clean=CLEAN, split=AT_RANDOM)
    save(model, folder / "model.npz")
    return model, dataset, folder / "model.npz"


def test_formulas_are_columns_like_any_other(trained):
    model, dataset, _ = trained
    profile = {one.column: one for one in dataset.profile.columns}
    kinds = [profile[name].type for name in ("per visit", "band", "kind", "renewal", "busy")]
    assert kinds == ["number", "category", "category", "date", "number"]
    assert profile["busy"].note == "made by visits > 3"
    assert (
        profile["rate"].use == "left out: listed under clean.drop; used through per visit and band"
    )
    assert column_of(dataset, "odd")[1].min() == -9999
    assert "origin_NA" in model.cleaning.names
    assert sorted(model.feature_names_in_) == ["joined", "paper", "plan", "spend", "visits"]


def test_a_saved_model_and_its_sql_take_raw_rows(trained):
    model, _, path = trained
    rows = with_surprises(customers(300, seed=5))
    expected = model.predict(rows).tolist()
    assert treeport.load(path).predict(rows).tolist() == expected
    assert sql_predictions(model, rows) == expected
    as_text = rows.astype(str).fillna("?").map(lambda cell: f" {cell.title()}")
    assert sql_predictions(model, as_text) == model.predict(as_text).tolist() == expected


def test_sql_reads_units_through_a_long_chain_and_awkward_names(tmp_path):
    frame = pd.DataFrame({"term 1": [f"{n},5 kg" for n in range(60)], "y": np.arange(60) // 7 % 2})
    derive = {"a0": '"term 1" * 1'} | {f"a{n + 1}": f"greatest(a{n}, -a{n})" for n in range(30)}
    clean = {"derive": derive, "drop": ["term 1", *list(derive)[:-1]]}
    model, _ = fitted(tmp_path, frame, "y", clean=clean, split=AT_RANDOM)
    assert model.trees.n_leaves > 5
    assert sql_predictions(model, frame) == model.predict(frame).tolist()


def test_sql_names_the_functions_that_sqlite_lacks(tmp_path):
    clean = {"derive": {"a": "regexp_extract(plan, '^.')"}, "drop": ["plan"]}
    model, _ = fitted(tmp_path, customers(), clean=clean, split=AT_RANDOM)
    query = to_sql(model)
    assert "--   regexp_extract(text" in query.partition("WITH")[0]
    with pytest.raises(sqlite3.OperationalError, match="no such function: regexp_extract"):
        sqlite3.connect(":memory:").execute(f"CREATE TABLE data({', '.join(customers())})").execute(
            query
        )


def test_formulas_are_checked_for_leaks_and_expanded(tmp_path):
    frame = customers(400)
    frame["refund"] = np.where(frame["churn"] == "left", frame["visits"] + 1.5, np.nan)
    frame["churn"] = frame["churn"].mask(frame["joined"].dt.day_of_week > 4, "left")
    derive = {"twice": "refund * 2", "hidden": "visits + coalesce(refund, 0)", "due": "joined + 7"}
    profile = dataset_of(
        tmp_path, frame, clean={"derive": derive, "drop": ["joined"]}, split=AT_RANDOM
    ).profile
    assert "known only afterwards" in profile.left_out["twice"]
    assert profile.suspects["hidden"].startswith("it is made from refund")
    assert "weekday of due" in [one.column for one in profile.columns]


@pytest.mark.parametrize(
    "text",
    [
        "read_text('model.npz')",
        "unknown + 1",
        "(" * 500 + "visits" + ")" * 500,
        "replace(" * 9 + "visits" + ", '1', '1111111111')" * 9,
        "regexp_replace(" * 3 + "visits" + r", '', '\0\0\0\0\0', 'g')" * 3,
    ],
    ids=lambda text: text[:16],
)
def test_a_file_with_a_bad_formula_is_refused_when_it_is_opened(trained, tmp_path, text):
    about, arrays = read_arrays(trained[2])
    about = json.loads(about)
    next(one for one in about["cleaning"]["derived"] if one["name"] == "busy")["text"] = text
    write_arrays(tmp_path / "model.npz", json.dumps(about).encode(), **arrays)
    with pytest.raises(InputError, match=r"inconsistent: a formula cannot be used.*busy"):
        treeport.load(tmp_path / "model.npz")


def test_sqlglot_is_loaded_only_for_a_formula():
    code = "import sys, treeport.cleaning.cleaning; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
