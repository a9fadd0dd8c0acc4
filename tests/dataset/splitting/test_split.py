"""Test rows teach the model nothing, and related rows never stand on both sides."""

import numpy as np
import pandas as pd
import pytest

from tables import TREES, column_of, config_for, customers, dataset_of, finished
from treeport.dataset.prepare import Preparation
from treeport.dataset.suspects import find_suspects
from treeport.evaluate.folds.cross_validation import outer_folds
from treeport.models.builder import ModelBuilder
from treeport.models.saving.storage import save


def all_folds(config):
    dataset = Preparation(config).dataset()
    builder, outer = ModelBuilder(config, dataset, "cart"), outer_folds(config, dataset)
    inner = [*builder.search_folds(dataset.train), *builder.search_folds(outer[-1][0])]
    return dataset, [(dataset.train, dataset.test), *outer, *inner]


@pytest.mark.parametrize("clean", [{}, TREES["cleaned"]["clean"]])
def test_changing_the_test_rows_changes_nothing_that_was_learned(tmp_path, clean):
    def learned(frame):
        config = config_for(
            tmp_path,
            frame,
            clean=clean,
            split={"stratify": False},
            cv={"folds": 2, "repeats": 1},
            decision={"maximize": "f1"},
        )
        preparation = Preparation(config)
        dataset = preparation.dataset()
        found = [
            dataset.profile.left_out,
            dataset.profile.positive_label,
            find_suspects(dataset, 0),
        ]
        for name in config.models:
            builder = ModelBuilder(config, dataset, name)
            model, evaluation = finished(builder)
            save(model, tmp_path / "model.npz")
            scores = evaluation.folds.scores["auc"]
            found += [(tmp_path / "model.npz").read_bytes(), scores.tolist()]
        return found, preparation.split.test

    frame = customers().assign(steady=1).astype({"spend": object})
    before, test = learned(frame)
    frame.loc[test, ["plan", "paper", "churn"]] = "BASIC", "maybe", "left"
    frame.loc[test, "spend"] = [f"word {i}" for i in range(len(test))]
    frame.loc[test, ["visits", "steady"]] = 77
    assert learned(frame)[0] == before
    frame.loc[np.setdiff1d(range(200), test)[:9], "churn"] = "left"
    assert learned(frame)[0] != before


def test_cleaning_is_learned_again_in_each_fold(tmp_path):
    config = config_for(tmp_path, customers(), clean={"impute": {"spend": {"strategy": "mean"}}})
    dataset = Preparation(config).dataset()
    builder, spend = ModelBuilder(config, dataset, "cart"), column_of(dataset, "spend")[1]
    for kept, _ in builder.search_folds(dataset.train):
        assert builder.training(kept)[0].edits[0].overall == pytest.approx(np.nanmean(spend[kept]))


def test_a_group_stays_on_one_side_everywhere(tmp_path):
    frame = customers(300).assign(client=np.random.default_rng(0).integers(0, 60, 300))
    dataset, folds = all_folds(
        config_for(tmp_path, frame, split={"group": "client"}, clean={"keep": ["client"]})
    )
    client = column_of(dataset, "client")[1]
    assert all(set(client[kept]).isdisjoint(client[held]) for kept, held in folds)
    assert "client" in dataset_of(tmp_path, frame, split={"group": "client"}).profile.left_out


def test_time_runs_forward_everywhere(tmp_path):
    frame = customers(300)
    frame["joined"] = frame["joined"].dt.to_period("W").dt.start_time  # with many ties
    dataset, folds = all_folds(config_for(tmp_path, frame, split={"time": "joined"}))
    joined = column_of(dataset, "joined")[1]
    assert all(joined[kept].max() < joined[held].min() for kept, held in folds)
    assert len(dataset.test) == pytest.approx(75, abs=8)


def test_copied_records_stay_together_even_under_new_ids(tmp_path):
    once = customers(150).dropna()
    frame = pd.concat([once, once[:60]])
    numbers = np.random.default_rng(0).permutation(len(frame))
    plan = frame["plan"].where(numbers % 2 == 0, frame["plan"].str.title())
    frame = frame.assign(id=range(len(frame)), invoice=[f"INV-{n}" for n in numbers], plan=plan)
    dataset, folds = all_folds(config_for(tmp_path, frame))
    assert dataset.profile.rows.duplicates == 60
    records = np.unique(dataset.values, axis=0, return_inverse=True)[1]
    assert all(set(records[kept]).isdisjoint(records[held]) for kept, held in folds)


@pytest.mark.parametrize("n_copies", [25, 125, 2000])
@pytest.mark.parametrize(("n_columns", "digits"), [(1, 5), (5, 5), (4, 0)])
def test_oversampled_copies_stay_together(tmp_path, n_copies, n_columns, digits):
    noise = np.random.default_rng(0).uniform(0, 9, (500, n_columns)).round(digits)
    once = pd.DataFrame(noise).add_prefix("x").assign(churn=np.arange(500) < 4)
    frame = pd.concat([once, *[once[:4]] * n_copies])
    dataset, folds = all_folds(config_for(tmp_path, frame))
    records, copied = np.unique(dataset.values, axis=0, return_inverse=True)[1], dataset.target == 1
    for kept, held in folds:
        assert set(records[kept[copied[kept]]]).isdisjoint(records[held[copied[held]]])


def test_the_usual_row_of_a_sparse_table_is_no_copy(tmp_path):
    rng = np.random.default_rng(0)
    active = rng.random((1000, 1)) < 0.5
    frame = pd.DataFrame(rng.gamma(2, 30, (1000, 6)) * active).add_prefix("x")
    assert dataset_of(tmp_path, frame.assign(churn=rng.random(1000) < 0.3)).splitter.groups is None


def test_a_copy_under_another_subjects_id_stays_with_its_twin(tmp_path):
    once = customers(300).dropna().assign(client=lambda rows: rows.index // 2)
    frame = pd.concat([once, once[::3].assign(client=lambda rows: rows["client"] + 500)])
    dataset, folds = all_folds(config_for(tmp_path, frame, id="client"))
    assert dataset.profile.split.group == "client"
    records = np.unique(dataset.values, axis=0, return_inverse=True)[1]
    assert all(set(records[kept]).isdisjoint(records[held]) for kept, held in folds)


@pytest.mark.parametrize("n_rows", [240, 12_000])
def test_a_refit_has_the_runs_default_models(tmp_path, n_rows):
    config = config_for(tmp_path, customers(n_rows))
    dataset = Preparation(config).dataset()
    for name in config.models:
        run, refit = (ModelBuilder(config, one, name) for one in (dataset, dataset.on_all_rows()))
        assert refit.spec == run.spec


def test_repeats_among_coarse_columns_are_natural(tmp_path):
    coarse = customers(400)[["visits", "plan", "paper", "churn"]]
    related = coarse.assign(**{f"twin{i}": coarse["visits"] * i for i in range(2, 6)})
    for frame in (coarse, related):
        dataset = dataset_of(tmp_path, frame)
        assert dataset.profile.rows.duplicates > 200
        assert dataset.splitter.groups is None


def test_the_default_split_is_stratified(tmp_path):
    dataset = dataset_of(tmp_path, customers(400).assign(churn=np.arange(400) % 20 == 0))
    assert dataset.target[dataset.test].sum() == 5
