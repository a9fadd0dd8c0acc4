"""A reader who has only points.csv must reach the model's own answers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sqlglot
from scipy.special import softmax

import treeport
from databases import DIALECTS, assert_same_answers
from tables import fitted, predictions
from treeport.errors import InputError
from treeport.explain.points import ScorecardReader
from treeport.models.fitted.calibration import Calibration
from treeport.table.write import as_cells, write_csv

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
PLANS = ["basic", "plus", "team, large", "new"]
TOWNS = [f"{letter}ton" for letter in "ABCDEFGHIJKLMNOP"]


def table(n_rows=900):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "spend": rng.uniform(0, 90, n_rows).round(1),
            "visits": rng.integers(0, 9, n_rows),
            "flag": rng.integers(0, 2, n_rows),
            "plan": rng.choice(PLANS, n_rows),
            "town": rng.choice(TOWNS, n_rows),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 60, n_rows), "D"),
        }
    )
    is_unknown, is_basic = rng.random(n_rows) < 0.1, rows["plan"] == "basic"
    rows["spend"] += 40 * is_basic
    effect = np.where(is_unknown, 5, rows["spend"] // 30) - rows["visits"] // 3
    effect += 2 * (rows["plan"] == "team, large") + 2 * (rows["town"] < "D")
    effect += 2 * (rows["joined"] > "2020-02-03") + 4 * rows["flag"] * (is_basic - 0.5)
    effect += rng.normal(size=n_rows) / 2
    rows.loc[is_unknown, "spend"] = np.nan
    rows.loc[rng.random(n_rows) < 0.05, "plan"] = None
    targets = {
        "two": np.where(effect > 2, "left", "stayed"),
        "three": pd.qcut(effect, 3, ["low", "middle", "top"]).astype(str),
        "signed": effect.round(2),
        "amount": np.exp(effect / 3).round(2),
    }
    return rows.round({"spend": 1}), targets


ROWS, TARGETS = table()
FILLS = {
    "spend": {"strategy": "median", "by": "plan"},
    "plan": {"strategy": "mode"},
    "joined": {"strategy": "median"},
}
CARDS = {
    "two classes": ("two", {"positive": "stayed"}),
    "the first of two": ("two", {"positive": "left"}),
    "three classes": ("three", {}),
    "points": ("signed", {}),
    "factors": ("amount", {"params": {"loss": "gamma"}}),
    "weights": ("signed", {"weight": "w"}),
    "fills": ("signed", {"clean": {"impute": FILLS}}),
    "dummies": ("signed", {"clean": {"dummies": ["plan"]}}),
    "a formula": ("signed", {"clean": {"derive": {"half": "spend / 2"}, "drop": ["spend"]}}),
}
each_card = pytest.mark.parametrize("name", CARDS)


def training_rows(dataset):
    pairs = zip(
        (*dataset.cleaning.columns, dataset.outcome),
        (*dataset.values.T, dataset.target),
        strict=True,
    )
    rows = pd.DataFrame(
        {column.name: as_cells(column, values).to_pylist() for column, values in pairs}
    )
    return rows.assign(joined=pd.to_datetime(rows["joined"]), w=dataset.weights).iloc[dataset.train]


@pytest.fixture(scope="module")
def card_of(tmp_path_factory):
    cards = {}

    def card(name):
        if name not in cards:
            target, settings = CARDS[name]
            rows = ROWS.assign(y=TARGETS[target])
            rows = rows.assign(w=1 + rows.index % 5) if "weight" in settings else rows
            settings = settings | {"clean": {"expand": False, **settings.get("clean", {})}}
            folder = tmp_path_factory.mktemp("card")
            model, dataset = fitted(folder, rows, "y", "scorecard", **settings)
            write_csv(folder / "points.csv", ScorecardReader(model).table())
            cards[name] = model, pd.read_csv(folder / "points.csv"), training_rows(dataset)
        return cards[name]

    return card


def new_rows(n_rows=400):
    """Whole amounts, so that many lie on a threshold, and values that training never saw."""
    rng = np.random.default_rng(1)
    rows = ROWS[:n_rows].assign(spend=rng.integers(-2, 28, n_rows) * 5.0)
    rows.loc[rng.random(n_rows) < 0.1, ["plan", "town"]] = "unheard of"
    return rows.mask(rng.random(rows.shape) < 0.1)


def names_in(words):
    return [name.strip('"') for name in re.findall(r'"[^"]*"|(?!or\b)\b\w+', words)]


def meets(rows, column, words, siblings):
    """`siblings` are the words of the other lines among which a reader chooses."""
    values, main, others = rows[column], *words.removesuffix(")").partition(" (or ")[::2]
    is_missing = values.isna()
    found = is_missing & bool(re.search(r"(^is |^|or )missing", others or main))
    if fill := re.search(r"missing (where|unless) (\w+) is (.*)", others):
        found &= rows[fill[2]].isin(names_in(fill[3])) == (fill[1] == "where")
    if main in ("is missing", "is not missing"):
        return found | ~is_missing if "not" in main else found
    if column in ("plan", "town"):
        if main == "is any other value":
            named = [name for one in siblings for name in names_in(one.partition(" (or ")[0])]
            return found | ~is_missing & ~values.isin(named)
        if main.startswith("is not "):
            return found | ~is_missing & ~values.isin(names_in(main))
        is_new = ~is_missing & ~values.isin(PLANS + TOWNS) & others.startswith("new")
        return found | is_new | values.isin(names_in(main))
    parse = pd.Timestamp if column == "joined" else float
    if main.startswith("is "):
        ends = list(map(parse, main[3:].split(" to ")))
        return found | values.between(ends[0], ends[-1])
    compare = {"≤": values.le, "≥": values.ge, ">": values.gt}
    return found | np.all([compare[one[0]](parse(one[2:])) for one in main.split(" and ")], axis=0)


def lines_met(lines, rows):
    """Rows x lines."""
    rows, met = rows if "half" in rows else rows.assign(half=rows["spend"] / 2), []
    for _, term in lines[1:].groupby("term", sort=False):
        paths = [re.split(r" and (?=[a-z])", text) for text in term["condition"]]
        for path in paths:
            met.append(np.ones(len(rows), bool))
            for depth, part in enumerate(path):
                siblings = [one[depth] for one in paths if one[:depth] == path[:depth]]
                met[-1] &= np.asarray(meets(rows, *part.split(" ", 1), siblings))
        assert (np.sum(met[-len(paths) :], axis=0) == 1).all(), paths
    return np.column_stack([np.ones(len(rows), bool), *met])


@each_card
def test_the_lines_add_up_to_the_prediction(card_of, name):
    (model, lines, _), rows = card_of(name), new_rows()
    assert len(lines) > 12
    met = lines_met(lines, rows)
    if name == "factors":
        assert np.where(met, lines["factor"], 1).prod(axis=1) == pytest.approx(model.predict(rows))
    elif name == "three classes":
        totals = met @ lines[["points_low", "points_middle", "points_top"]].to_numpy()
        assert softmax(totals * np.log(2) / 20, axis=1) == pytest.approx(model.predict_proba(rows))
    elif model.is_classifier:
        odds, positive = 2 ** (met @ lines["points"] / 20), CARDS[name][1]["positive"]
        expected = model.predict_proba(rows)[:, list(model.classes_).index(positive)]
        assert odds / (1 + odds) == pytest.approx(expected)
    else:
        assert met @ lines["points"] == pytest.approx(model.predict(rows))


def test_the_cards_have_every_kind_of_line(card_of):
    text = "\n".join(card_of(name)[1].to_csv() for name in CARDS)
    for words in (
        r"joined ≥ 2020-02-0\d\b",
        r"spend > [\d.]+ and ≤ ",
        r"visits is \d to \d",
        "spend is missing",
        "missing (where|unless) plan is basic",
        "town is any other value",
        '"team, large"',
        "plan_basic,plan is not basic",
        "half ≤",
        "flag is 1.* and plan|plan.* and flag is 1",
    ):
        assert re.search(words, text), words


@each_card
def test_each_line_has_its_training_rows_and_their_outcome(card_of, name):
    model, lines, train = card_of(name)
    met = lines_met(lines, train)
    assert met.sum(axis=0).tolist() == lines["rows"].tolist()
    weights, outcome, column = met.T * train["w"].to_numpy(), train["y"], "observed"
    if model.is_classifier:
        outcome = outcome == CARDS[name][1].get("positive", "top")
        column += "_top" * (name == "three classes")
    assert weights @ outcome / weights.sum(axis=1) == pytest.approx(lines[column].to_numpy())


def test_no_outcome_is_shown_of_fewer_than_five_rows():
    rows = pd.DataFrame({"x": np.repeat([0, 1, 2], [13, 13, 4])})
    lines = treeport.ScorecardRegressor(random_state=0).fit(rows, rows["x"] ** 3 * 10).points()
    assert lines["rows"].min() == 4
    assert lines["observed"].isna().tolist() == (lines["rows"] < 5).tolist()


@each_card
def test_a_reason_gives_all_the_rows_points(card_of, name, tmp_path):
    (model, lines, _), rows = card_of(name), new_rows(100)
    written = predictions(tmp_path, model, rows)[0]
    assert written["because"].tolist() == model.explain(rows)["because"].tolist()
    for reason, label, met in zip(
        written["because"], written["y"], lines_met(lines, rows), strict=True
    ):
        is_factor = name == "factors"
        column = f"points_{label}" if name == "three classes" else lines.columns[2]
        base, *points = lines[column][met]
        said = list(map(float, re.findall(r"\(×?([-+\d.]+)\);", reason)))
        assert sorted(said) == sorted(one for one in points if one != is_factor)
        assert (np.diff(np.abs(np.log(said) if is_factor else said)) <= 0).all()
        ending = re.search(r"base (\S+); (?:total|product) (\S+)", reason)
        total = base * np.prod(said) if is_factor else base + sum(said)
        assert [float(ending[1]), float(ending[2])] == pytest.approx(
            [base, total], rel=1e-5, abs=1e-9
        )


def test_a_reason_names_a_value_that_its_line_does_not(card_of):
    rows = ROWS[:1].assign(visits=0.5, town="Zton", spend=np.nan, plan="basic")
    (reason,) = card_of("fills")[0].explain(rows)["because"]
    for fact in ("visits is 0.5", "town is a new value", "spend is missing, filled with "):
        assert fact in reason


def test_a_reason_tells_a_columns_dummies_apart(card_of):
    (reason,) = card_of("dummies")[0].explain(ROWS[:1].assign(plan="plus"))["because"]
    assert "plan is not basic (" in reason
    assert 'plan is not "team, large" (' in reason


@each_card
@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_query_gives_the_same_answers(card_of, name, dialect):
    (model, lines, _), rows = card_of(name), new_rows()
    if name == "the first of two":
        model = replace(model, calibration=Calibration([1.0, 0.4], floor=0.01, slope=1.7))
    result = assert_same_answers(model, rows, dialect)
    for column in lines.filter(like="points") if model.is_classifier else ():
        assert result[column].tolist() == (lines_met(lines, rows) @ lines[column]).tolist()


@pytest.mark.parametrize("dialect", ["sqlite", "bigquery", "snowflake"])
def test_the_query_has_a_case_for_each_term_and_class(card_of, dialect):
    model, lines, _ = card_of("three classes")
    steps = sqlglot.parse_one(model.to_sql(dialect), dialect).find_all(sqlglot.exp.CTE)
    (terms,) = (step for step in steps if step.alias == "terms")
    sizes = [len(case.args["ifs"]) for case in terms.find_all(sqlglot.exp.Case)]
    assert sizes == 3 * lines[1:].groupby("term", sort=False).size().tolist()


@pytest.mark.parametrize("target", TARGETS)
def test_an_estimator_shows_its_card_as_its_saved_model_does(target, tmp_path):
    kind = treeport.ScorecardClassifier if target[0] == "t" else treeport.ScorecardRegressor
    estimator = kind(random_state=0).fit(ROWS, TARGETS[target])
    estimator.save(tmp_path / "model.npz")
    model, lines = treeport.load(tmp_path / "model.npz"), estimator.points()
    pd.testing.assert_frame_equal(model.points(), lines)
    pd.testing.assert_frame_equal(model.rules(), lines)
    n_terms = lines["term"].nunique() - 1
    assert f"({n_terms} terms, {len(lines)} lines)" in repr(model)
    panels = model.plot().axes
    assert len(panels) == n_terms
    shown = {
        float(text.get_text().split()[-1].strip("×")) for axes in panels for text in axes.texts
    }
    assert shown == set(lines[1:].filter(regex="points|factor").max(axis=1))


def test_a_card_without_terms_is_its_base():
    rows = pd.DataFrame({"x": np.zeros(40)})
    with pytest.warns(UserWarning, match="No column helped"):
        model = treeport.ScorecardClassifier().fit(rows, [0, 1, 1, 1] * 10)
    assert model.points().to_numpy().tolist() == [["Base", "always", 32, 40, pytest.approx(0.75)]]
    assert model.explain(rows)["because"][0] == "base 32; total 32 points for class 1"
    assert "CASE" in model.to_sql()
    assert not model.plot().axes


def test_other_kinds_have_no_points():
    with pytest.raises(InputError, match="Only a scorecard has points"):
        treeport.TreeClassifier().fit(ROWS, TARGETS["two"]).points()
