import numpy as np
import pandas as pd
import pytest

from running import run
from tables import dataset_of, fitted
from treeport.dataset.rows.wild_targets import wild_values
from treeport.errors import InputError
from treeport.models.saving.storage import save


def ratings(n_rows=300, seed=0, wild=None):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=n_rows), "y": rng.integers(1, 6, n_rows)})
    if wild:
        frame.loc[15, "y"] = wild
    return frame


@pytest.mark.parametrize("task", [{}, {"task": "regression"}])
@pytest.mark.parametrize("wild", [600000000, -12345, 999])
def test_a_run_names_the_cell_and_takes_either_answer(tmp_path, task, wild):
    frame = ratings(wild=wild)
    message = rf"holds {wild} in row 17 .*\(1 to 5\).*missing: \[{wild}\].*not_missing: \[{wild}\]"
    with pytest.raises(InputError, match=message):
        dataset_of(tmp_path, frame, "y", **task)
    assert len(dataset_of(tmp_path, frame, "y", read={"missing": [wild]}, **task).target) == 299
    assert len(dataset_of(tmp_path, frame, "y", read={"not_missing": [wild]}, **task).target) == 300


def test_wild_values_do_not_hide_each_other():
    values = np.append(np.random.default_rng(0).normal(size=500), [-1e9, 1e5, 1e9])
    assert wild_values(values).tolist() == [-1e9, 1e5, 1e9]


@pytest.mark.parametrize("n_rows", [12, 100, 5000])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(10, 3, n),
        lambda rng, n: rng.pareto(1.2, n),
        lambda rng, n: rng.standard_t(2, n),
        lambda rng, n: (rng.random(n) < 0.03) * rng.lognormal(7, 2, n),
        lambda rng, n: rng.poisson(np.where(np.arange(n + 1000) % 50, 3, 1e7)).astype(float),
    ],
)
def test_a_long_tail_is_not_wild(draw, n_rows):
    rng = np.random.default_rng(0)
    assert not any(len(wild_values(draw(rng, n_rows))) for _ in range(50))


def test_a_test_table_is_judged_beside_the_training_rows(tmp_path):
    ratings(20, seed=1, wild=5000)[13:].to_csv(tmp_path / "later.csv", index=False)
    settings = {"task": "regression", "test": str(tmp_path / "later.csv")}
    with pytest.raises(InputError, match=r"holds 5000 in row 4 of .*later\.csv"):
        dataset_of(tmp_path, ratings(), "y", **settings)
    dataset = dataset_of(tmp_path, ratings(), "y", read={"not_missing": [5000]}, **settings)
    assert dataset.target.max() == 5000


def test_score_and_init_take_the_answer_as_a_flag(tmp_path):
    model, _ = fitted(tmp_path, ratings(), "y", params={"max_depth": 1}, task="regression")
    save(model, tmp_path / "model.npz")
    ratings(seed=1, wild=600000000).to_csv(tmp_path / "later.csv", index=False)
    for command in (["score", "model.npz", "later.csv"], ["init", "later.csv", "--target", "y"]):
        refusal = run(tmp_path, "treeport", *command, fails=True)
        assert "row 17" in refusal and "--not-missing=600000000" in refusal
        run(tmp_path, "treeport", *command, "--not-missing=600000000")
