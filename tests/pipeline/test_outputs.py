"""The plan of files follows the table of outputs."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from treeport.config import complete
from treeport.digests import write_json
from treeport.models.kinds import KINDS
from treeport.models.shape import TableShape
from treeport.pipeline.outputs import OUTPUTS, MinorOutput
from treeport.pipeline.plan import Plan
from treeport.runtime.resources import Resources
from treeport.runtime.tables import Tables


def test_an_ensembles_query_is_made_only_when_it_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models = {"a": {"kind": "cart"}, "b": {"kind": "forest"}}
    plan = Plan(complete({"data": "later.csv", "target": "y", "models": models}), lambda: None)
    queries = [path for path in plan.possible_results() if path.endswith(".sql")]
    assert queries == ["results/models/a/model.sql"]
    (entry,) = (one for one in OUTPUTS if "model.sql" in one.files)
    assert entry.applies_to(plan.models["b"])


def test_a_booster_that_tunes_itself_gets_the_time_of_a_default_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("x,y\n1,2\n")

    def minutes(**model):
        config = {"data": "rows.csv", "target": "y", "models": {"b": {"kind": "boost", **model}}}
        plan = Plan(complete(config), lambda: None)
        return Resources(Tables(plan.config), plan.models.values(), lambda: 0).minutes(None, 1)

    assert minutes(params={"n_estimators": None}) == minutes()
    assert minutes(grid={"n_estimators": [None, 50]}) >= minutes()


def test_kinds_name_only_outputs_that_exist():
    on_request = {entry.files[0] for entry in OUTPUTS if not entry.is_for_all_kinds}
    assert {name for kind in KINDS.values() for name in kind.files} <= on_request


@pytest.mark.parametrize(
    ("n_classes", "more"), [(3, []), (2, ["models/a/two.csv", "models/b/two.csv"])]
)
def test_a_new_entry_is_planned_where_it_applies(tmp_path, monkeypatch, n_classes, more):
    entries = [
        MinorOutput(("own.png",), print, ("fit",), "", is_for_all_kinds=False),
        MinorOutput(("once.png",), print, ("profile", "scores"), "", is_per_model=False),
        MinorOutput(("two.csv",), print, ("scores",), "", for_classes=lambda count: count == 2),
    ]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(KINDS, "forest", replace(KINDS["forest"], files=("own.png",)))
    models = {"a": {"kind": "cart"}, "b": {"kind": "forest"}}
    plan = Plan(complete({"data": "later.csv", "target": "y", "models": models}), lambda: None)
    plan.work.mkdir(parents=True)
    write_json(plan.work / "shape.json", TableShape(100, 2, n_classes))
    before = plan.result_names()
    monkeypatch.setattr("treeport.pipeline.plan.OUTPUTS", OUTPUTS + entries)

    added = [name for name in plan.result_names() if name not in before]
    assert added == ["models/b/own.png", "once.png", *more]
    assert plan.certain_figures()[-2:] == ["results/models/b/own.png", "results/once.png"]
    assert plan.suits_the_target("two.csv") == bool(more)
    assert len(plan.sources_of(entries[1])["scores"]) == len(models)


@pytest.mark.parametrize(
    ("settings", "certain", "waits"),
    [
        ({}, set(), True),
        ({"task": "classification"}, {"roc.png"}, True),
        ({"task": "classification", "positive": 1}, {"roc.png", "gains.png"}, False),
        ({"task": "regression"}, {"predicted.png"}, False),
    ],
)
def test_only_what_the_config_leaves_open_waits_for_the_table(settings, certain, waits):
    def wait():
        raise TimeoutError

    plan = Plan(complete({"data": "later.csv", "target": "y", **settings}), wait)
    names = {Path(path).name for path in plan.certain_results()}
    assert names & {"roc.png", "gains.png", "predicted.png"} == certain
    assert {"report.html", "importance.png", "tree.png"} <= names
    with pytest.raises(TimeoutError) if waits else nullcontext():
        assert plan.results_by_task() == []


@pytest.mark.parametrize(
    ("megabytes", "cores", "expected"),
    [(0.1, 16, 1), (1.5, 2, 1), (1.5, 16, 2), (9, 16, 4), (150, 16, 16), (1.5, 0, 2), (99, 0, 32)],
)
def test_the_four_models_share_a_machines_cores_unless_the_table_is_large(
    monkeypatch, megabytes, cores, expected
):
    monkeypatch.setattr("treeport.runtime.resources.usable_cores", lambda: 16)
    plan = Plan(complete({"data": "rows.csv", "target": "y"}), lambda: None)
    resources = Resources(SimpleNamespace(megabytes=megabytes), plan.models.values(), lambda: cores)
    assert resources.threads(None) == expected
