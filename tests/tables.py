"""Small tables of our own, and short ways from a table to a dataset or a model."""

import numpy as np
import pandas as pd

from databases import sql_predictions
from treeport.config import complete
from treeport.dataset.prepare import Preparation
from treeport.estimators.loaded import LoadedModel
from treeport.evaluate.baselines.scoring import score_baselines
from treeport.evaluate.decisions.finishing import finish
from treeport.evaluate.decisions.goal import goal_of
from treeport.evaluate.folds.cross_validation import cross_validate
from treeport.evaluate.folds.extra_predictions import extra_predictions
from treeport.evaluate.folds.out_of_fold import PooledFolds
from treeport.evaluate.scoring.evaluation import evaluate
from treeport.evaluate.summary.gathering import ModelResults, gather_metrics
from treeport.export.predictions import write_predictions
from treeport.models.builder import ModelBuilder


def customers(n_rows=200, seed=0):
    """A number, a whole number, a category, a boolean and a date, with some values missing."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "spend": rng.gamma(2, 30, n_rows).round(2),
            "visits": rng.integers(0, 9, n_rows),
            "plan": rng.choice(["basic", "plus", "größer", "team"], n_rows),
            "paper": rng.choice(["Yes", "No"], n_rows),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
        }
    )
    risk = frame["spend"] / 40 - frame["visits"] / 3 + 1.5 * (frame["plan"] == "basic")
    risk += (frame["paper"] == "Yes") + (frame["joined"] > "2021-03-01") + rng.normal(size=n_rows)
    frame["churn"] = np.where(risk > 1.8, "left", "stayed")
    frame.loc[rng.random(n_rows) < 0.1, "spend"] = np.nan
    frame.loc[rng.random(n_rows) < 0.1, "plan"] = None
    return frame


def repeat_customers(n_customers=200, n_each=10):
    """Each has an age, an income and a coin-flip outcome, so nothing can be learned."""
    rng = np.random.default_rng(0)
    once = pd.DataFrame(
        {
            "customer_id": 1000 + np.arange(n_customers),
            "age": rng.integers(18, 80, n_customers),
            "income": rng.gamma(5, 9000, n_customers).round(2),
            "y": rng.random(n_customers) < 0.5,
        }
    )
    frame = pd.concat([once] * n_each, ignore_index=True).sample(frac=1, random_state=0)
    return frame.assign(amount=rng.gamma(2, 30, len(frame)).round(2))


def readings(n_rows=600, seed=0):
    """Three random walks that have nothing to do with each other."""
    walks = np.random.default_rng(seed).normal(size=(n_rows, 3)).cumsum(axis=0).round(3)
    when = pd.date_range("1990-01-01", periods=n_rows, unit="us")
    return pd.DataFrame(walks, columns=["a", "b", "y"]).assign(when=when)


def following(values, hits, name="x"):
    """Each value 40 times. The outcome follows `hits`, with a tenth flipped."""
    cells = list(values) * 40
    is_hit = np.array([cell in list(hits) for cell in cells]) ^ (
        np.arange(len(cells)) // len(values) % 10 == 0
    )
    return pd.DataFrame({name: cells, "y": np.where(is_hit, "hit", "miss")})


def agreed_predictions(folder, model, dataset, cells, name="x", **others):
    """A tree's predictions for these cells, on which Python, a file and SQLite must agree."""
    rows = pd.DataFrame({name: cells, "row": range(len(cells)), **others})
    rows.to_csv(folder / "new.csv", index=False)
    write_predictions(model, folder / "new.csv", folder / "out.csv", labels_only=True)
    by_sql = sql_predictions(model, rows)
    found = model.predict(rows).tolist()
    assert by_sql == found == (folder / "out.csv").read_text().split()[1:]
    return found


def city_months(n_cities=6, n_years=5, first_year=2015):
    """A panel, in no order. Each city has its own level, and all of them rise."""
    rng = np.random.default_rng(0)
    cities = [f"{letter}ville" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:n_cities]]
    levels = {"city": cities, "year": first_year + np.arange(n_years), "month": np.arange(1, 13)}
    frame = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    x, noise = rng.normal(size=(2, len(frame))).round(3)
    level = 5 * rng.normal(size=n_cities)[frame["city"].factorize()[0]]
    y = level + frame["year"] - first_year + frame["month"] / 12 + x + noise
    return frame.assign(x=x, y=y.round(3)).sample(frac=1, random_state=0, ignore_index=True)


def config_for(folder, table, target="churn", **settings):
    """`table` is a frame, the text or bytes of a file, or a path."""
    path = (
        table
        if hasattr(table, "suffix") and not isinstance(table, pd.DataFrame)
        else folder / "table.csv"
    )
    if isinstance(table, pd.DataFrame):
        table.to_csv(path, index=False)
    elif isinstance(table, str | bytes):
        path.write_bytes(table.encode() if isinstance(table, str) else table)
    return complete({"data": str(path), "target": target, **settings})


def dataset_of(folder, table, target="churn", **settings):
    return Preparation(config_for(folder, table, target, **settings)).dataset()


def tuned_model(builder):
    candidate = builder.choose(builder.dataset.train)
    return builder.as_model(candidate, builder.fit(candidate).ensemble)


def fitted(folder, table, target="churn", kind="cart", params=None, **settings):
    """A model and its dataset."""
    builder = builder_for(folder, table, kind, params, target, **settings)
    return LoadedModel(**vars(tuned_model(builder))), builder.dataset


def builder_of(folder, table, target="churn", grid=None, **settings):
    """The builder of one CART tree."""
    models = {"m": {"kind": "cart", "grid": grid or {"max_depth": [3]}}}
    config = config_for(folder, table, target, models=models, **settings)
    return ModelBuilder(config, Preparation(config).dataset(), "m")


def builder_for(folder, table, kind="cart", params=None, target="churn", **settings):
    """The builder of one model with fixed parameters."""
    models = {"m": {"kind": kind, "params": params or {}}}
    config = config_for(folder, table, target, models=models, **settings)
    return ModelBuilder(config, Preparation(config).dataset(), "m")


def pool_of(outputs, target, weights=None):
    """Out-of-fold predictions of unrelated rows."""
    rows, weights = np.arange(len(target)), np.ones(len(target)) if weights is None else weights
    return PooledFolds(rows, outputs, target.astype(float), weights, rows)


def finished(builder):
    """The model as a run would save it, and its evaluation."""
    config, dataset, folds = builder.config, builder.dataset, cross_validate(builder)
    candidate = builder.choose(dataset.train)
    grown = builder.as_model(candidate, builder.fit(candidate).ensemble)
    model = finish(grown, dataset, folds, goal_of(config, dataset.profile))
    extra = extra_predictions(builder, candidate, grown.ensemble)
    evaluation = evaluate(config, dataset, model, folds, extra, 1, builder.scoring)
    return LoadedModel(**vars(model)), evaluation


def metrics_of(folder, table, target="churn", **settings):
    """What a run would put in metrics.json, without importances, and the table's profile."""
    config = config_for(folder, table, target, **settings)
    dataset, results = Preparation(config).dataset(), {}
    for name in config.models:
        results[name] = ModelResults(finished(ModelBuilder(config, dataset, name))[1], None, [])
    baselines = score_baselines(config, dataset)
    return gather_metrics(config, dataset, results, baselines), dataset.profile


def repeated(x, y):
    return pd.DataFrame({"x": list(x) * 12, "y": list(y) * 12})


def predictions(tmp_path, model, rows, **options):
    rows.to_csv(tmp_path / "new.csv", index=False)
    written = write_predictions(model, tmp_path / "new.csv", tmp_path / "out.csv", **options)
    return pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False), written.warnings


def column_of(dataset, name):
    place = [column.name for column in dataset.cleaning.columns].index(name)
    return dataset.cleaning.columns[place], dataset.values[:, place]


def with_surprises(frame, seed=1):
    """The rows again, with missing values everywhere and categories that training never saw."""
    rng = np.random.default_rng(seed)
    odd = frame.mask(rng.random(frame.shape) < 0.2)
    odd.loc[rng.random(len(odd)) < 0.2, "plan"] = "brand new"
    return pd.concat([frame, odd], ignore_index=True)


QUICK_TREES = {
    "stump": {"kind": "cart", "params": {"max_depth": 1}},
    "deep": {"kind": "cart", "params": {"max_depth": 4}},
}

# Single trees that between them have every kind of test and of cleaning.
TREES = {
    "native": {},
    "many-way": {"kind": "id3"},
    "cleaned": {
        "clean": {
            "impute": {
                "spend": {"strategy": "mean", "by": "plan"},
                "plan": {"strategy": "mode"},
                "joined": {"strategy": "median"},
            },
            "dummies": ["plan", "visits"],
        }
    },
    "regression": {"target": "spend", "params": {"min_samples_leaf": 3}},
}


def daily(n_days, level, start="2019-03-01", seed=0):
    """A row for each day. `level` gives the target, before its noise, from the dates."""
    dates, rng = pd.date_range(start, periods=n_days), np.random.default_rng(seed)
    x = rng.normal(size=n_days).round(2)
    y = np.asarray(level(dates)) + x + rng.normal(size=n_days)
    return pd.DataFrame({"date": dates.strftime("%Y-%m-%d"), "x": x, "y": y.round(3)})


def rising(dates):
    return np.arange(len(dates)) / 50


def time_in_parts(frame):
    """The date of `daily` as a year, a month's name and a day."""
    dates = pd.to_datetime(frame["date"]).dt
    return frame.assign(year=dates.year, month=dates.month_name(), day=dates.day).drop(
        columns="date"
    )
