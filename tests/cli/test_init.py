import numpy as np
import pandas as pd
import pytest
import yaml

from running import run
from tables import (
    city_months,
    customers,
    dataset_of,
    fitted,
    predictions,
    readings,
    repeat_customers,
    sql_predictions,
)
from treeport.cli.main import main


@pytest.mark.parametrize(
    ("frame", "split", "refit"),
    [
        (repeat_customers(), {"group": "customer_id"}, None),
        (readings(), {"time": "when"}, True),
        (city_months(), {"time": ["year", "month"]}, True),
    ],
    ids=["group", "time", "panel"],
)
def test_init_writes_the_split(tmp_path, monkeypatch, frame, split, refit):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("table.csv", index=False)
    main(["init", "table.csv", "--target", "y"])
    config = yaml.safe_load((tmp_path / "config.yaml").read_bytes())
    assert (config["split"], config.get("refit")) == (split, refit)


@pytest.mark.parametrize(("every", "decision"), [(5, None), (6, {"maximize": "f1"})])
def test_init_chooses_a_cutoff_for_a_class_under_a_fifth(tmp_path, monkeypatch, every, decision):
    monkeypatch.chdir(tmp_path)
    frame = customers().assign(churn=[row % every == 0 for row in range(200)])
    frame.to_csv("table.csv", index=False)
    main(["init", "table.csv", "--target", "churn"])
    assert yaml.safe_load((tmp_path / "config.yaml").read_bytes()).get("decision") == decision


def test_it_says_which_class_the_report_is_about(tmp_path):
    frame = customers().assign(churn=lambda rows: (rows["churn"] == "stayed") * 1.0)
    assert frame["churn"].mean() > 0.5
    frame.to_csv(tmp_path / "table.csv", index=False)
    said = run(tmp_path, "treeport", "init", "table.csv", "--target", "churn")
    assert "The report will be about churn = 0, the rarer class." in said
    assert "`positive: 1`" in said
    assert dataset_of(tmp_path, frame, positive=1).profile.positive_label == "1"


def test_an_id_is_written_and_its_useful_part_is_kept(tmp_path):
    rng = np.random.default_rng(0)
    seats = rng.integers(1, 4, 600)
    frame = pd.DataFrame({"PassengerId": [f"{row:04}_{seat:02}" for row, seat in enumerate(seats)]})
    frame = frame.assign(x=rng.normal(size=600), y=(seats == 1) ^ (rng.random(600) < 0.2))
    frame.to_csv(tmp_path / "t.csv", index=False)
    run(tmp_path, "treeport", "init", "t.csv", "--target", "y")
    config = yaml.safe_load((tmp_path / "config.yaml").read_bytes())
    assert (config["id"], config["clean"]) == ("PassengerId", {"keep": ["part 2 of PassengerId"]})

    settings = {"id": config["id"], "params": {"max_depth": 1}}
    model, _ = fitted(tmp_path, frame, "y", clean=config["clean"], **settings)
    written, _ = predictions(tmp_path, model, frame)
    assert written["PassengerId"].tolist() == frame["PassengerId"].tolist()
    assert (written["y"] == "True").tolist() == (seats == 1).tolist()
    assert sql_predictions(model, frame) == written["y"].tolist()
    assert fitted(tmp_path, frame, "y", **settings)[0].cleaning.inputs == ["x"]
