import pytest
import yaml

from running import run
from tables import customers, dataset_of, readings, repeat_customers
from treeport.cli.main import main


@pytest.mark.parametrize(
    ("frame", "split", "refit"),
    [(repeat_customers(), {"group": "customer_id"}, None), (readings(), {"time": "when"}, True)],
    ids=["group", "time"],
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
