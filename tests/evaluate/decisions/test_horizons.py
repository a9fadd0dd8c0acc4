from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

from databases import DIALECTS, assert_same_answers
from tables import builder_for, daily, finished, metrics_of, predictions, rising, time_in_parts
from treeport import load
from treeport.errors import InputError
from treeport.evaluate.decisions.finishing import finish
from treeport.evaluate.decisions.goal import goal_of
from treeport.evaluate.folds.cross_validation import cross_validate
from treeport.models.fitted.ranges import Ranges, TimeTerm
from treeport.models.saving.storage import save
from treeport.report.sentences.findings import range_coverage

pytestmark = pytest.mark.filterwarnings("ignore:The frame has", "ignore:.*never saw")
TREE = {"min_samples_leaf": 10}
FRAME = daily(1600, rising)
N_ROWS, N_TRAIN = 1200, 900
TIMES = {
    "a date": (FRAME, {"split": {"time": "date"}}),
    "parts": (time_in_parts(FRAME), {"split": {"time": ["year", "month", "day"]}}),
    "a formula": (
        FRAME.assign(week=FRAME.index // 7, shift=FRAME.index % 7).drop(columns="date"),
        {"split": {"time": "day"}, "clean": {"derive": {"day": "7 * week + shift"}}},
    ),
}


def builder_of(folder, frame, **settings):
    settings = {"split": {"time": "date"}} | settings
    return builder_for(folder, frame, params=TREE, target="y", **settings)


@pytest.fixture(scope="module", params=TIMES)
def trend(request, tmp_path_factory):
    """A saved model of a rising series, its evaluation, and the rows up to long after it."""
    folder, (frame, settings) = tmp_path_factory.mktemp("trend"), TIMES[request.param]
    model, evaluation = finished(builder_of(folder, frame[:N_ROWS], **settings))
    save(model, folder / "model.npz")
    return load(folder / "model.npz"), evaluation, frame


def factors(model, rows):
    """Each row's width, over what it would be without the horizon."""
    ranges = Ranges(1.0, 0.0, horizon=model.ranges.horizon)
    low, high = replace(model, ranges=ranges).predict_range(rows).T
    return high - low


def test_ranges_hold_a_trend_at_every_distance(trend):
    model, _, frame = trend
    low, high = model.predict_range(frame[N_TRAIN:]).T
    inside = frame["y"][N_TRAIN:].between(low, high).to_numpy()
    assert min(part.mean() for part in np.array_split(inside, 4)) > 0.8
    assert (high - low)[:30].mean() < (high - low)[-30:].mean() / 3


def test_the_factor_follows_the_days_since_the_last_training_row(trend):
    model, evaluation, frame = trend
    ahead = np.maximum(frame.index - (N_TRAIN - 1), 0) / (N_TRAIN - 1)
    found = factors(model, frame)
    assert found == pytest.approx(1 + model.ranges.horizon.growth * ahead, rel=0.03)
    assert evaluation.range.growth == pytest.approx(found[N_ROWS - 1])


def without_some_times(frame):
    rows = frame[::40].reset_index(drop=True)
    name = next(name for name in ("date", "month", "week") if name in rows)
    return rows.assign(**{name: rows[name].mask(rows.index % 5 == 0)})


def test_a_row_without_a_time_gets_the_folds_usual_distance(trend):
    model, _, frame = trend
    horizon = model.ranges.horizon
    assert 0.1 < horizon.usual < 0.5
    found = factors(model, without_some_times(frame))[::5]
    assert found == pytest.approx(1 + horizon.growth * horizon.usual)


def test_a_file_of_predictions_has_the_same_ranges(trend, tmp_path):
    model, rows = trend[0], without_some_times(trend[2])
    written = predictions(tmp_path, model, rows)[0][["low", "high"]].to_numpy(float)
    assert written == pytest.approx(model.predict_range(rows))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_query_has_the_same_ranges(trend, dialect):
    model, rows = trend[0], without_some_times(trend[2])
    found = assert_same_answers(model, rows, dialect)[["low", "high"]].to_numpy(float)
    assert found == pytest.approx(model.predict_range(rows))


@pytest.mark.parametrize("term", [TimeTerm(99, 1.0), TimeTerm(0, by_level=[1.0])])
def test_a_file_whose_horizon_misses_its_columns_is_refused(trend, tmp_path, term):
    model = trend[0]
    ranges = Ranges(1.0, 1.0, horizon=structs.replace(model.ranges.horizon, terms=[term]))
    save(replace(model, ranges=ranges), tmp_path / "bad.npz")
    with pytest.raises(InputError, match="its ranges do not match"):
        load(tmp_path / "bad.npz")


def test_a_steady_series_keeps_nearly_steady_ranges(tmp_path):
    frame = daily(1600, lambda dates: 0)
    evaluation = finished(builder_of(tmp_path, frame))[1]
    assert 1 < evaluation.range.growth < 1.3
    assert 0.85 < evaluation.range.coverage.value < 0.95


def test_a_refit_counts_from_its_own_last_row(tmp_path):
    builder = builder_of(tmp_path, FRAME[:N_ROWS])
    model, dataset = finished(builder)[0], builder.dataset.on_all_rows()
    goal = goal_of(builder.config, dataset.profile)
    found = factors(finish(model, dataset, cross_validate(builder), goal), FRAME)
    assert found[:N_ROWS] == pytest.approx(1) and found[N_ROWS] > 1.001


def test_a_model_that_does_not_read_the_time_has_one_width_for_all_dates(tmp_path):
    model = finished(builder_of(tmp_path, FRAME, clean={"drop": ["date"]}))[0]
    assert model.feature_names_in_ == ["x"] and model.ranges.horizon is None


def test_a_fold_forecasts_only_later_training_rows_of_other_groups(tmp_path):
    site = pd.Series(FRAME.index // 20).replace({55: 0})  # the first site comes back
    builder = builder_of(tmp_path, FRAME.assign(site=site), split={"time": "date", "group": "site"})
    splitter, (*folds, last) = builder.dataset.splitter, cross_validate(builder).folds
    assert last.beyond is None
    for fold in folds:
        rows = fold.beyond.rows
        assert rows.max() < builder.dataset.n_train
        assert splitter.times[rows].min() > splitter.times[fold.held].max()
        assert not np.isin(splitter.groups[rows], splitter.groups[fold.learned]).any()


def test_the_report_says_how_much_the_ranges_widen(tmp_path):
    models = {"m": {"kind": "cart", "params": TREE}}
    metrics = metrics_of(tmp_path, FRAME, "y", models=models, split={"time": "date"})[0]
    growth = metrics.models["m"].range.growth
    assert growth > 2
    assert f"are {growth - 1:.0%} wider by the last test row" in range_coverage(metrics)


def test_a_stray_date_does_not_slow_the_widening(tmp_path):
    frames = FRAME, FRAME.replace({"2019-03-01": "1900-01-01"})
    clean, stray = (finished(builder_of(tmp_path, frame))[1].range.growth for frame in frames)
    assert stray == pytest.approx(clean, rel=0.2)


def test_a_refit_that_gains_the_seasons_does_not_take_the_folds_growth(tmp_path):
    frame = daily(365, lambda dates: 10 * np.sin(dates.day_of_year / 58.1))
    builder = builder_of(tmp_path, frame)
    model, dataset = finished(builder)[0], builder.dataset.on_all_rows()
    refitted = finish(
        model, dataset, cross_validate(builder), goal_of(builder.config, dataset.profile)
    )
    assert refitted.ranges.horizon.growth == 0.5 < model.ranges.horizon.growth / 4
