"""The plan of files follows the table of outputs."""

from dataclasses import replace
from pathlib import Path

import pytest

from treeport.config import complete
from treeport.digests import write_json
from treeport.models.kinds import KINDS, Shape
from treeport.pipeline.outputs import OUTPUTS, Output
from treeport.pipeline.plan import Plan
from treeport.pipeline.steps import step_module


@pytest.mark.parametrize("entry", OUTPUTS, ids=lambda entry: entry.rule)
def test_each_output_has_its_function(entry):
    module, function = entry.step.split(".")
    assert callable(getattr(step_module(module), function))


def test_an_ensembles_query_is_made_only_when_it_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models = {"a": {"kind": "cart"}, "b": {"kind": "forest"}}
    plan = Plan(complete({"data": "later.csv", "target": "y", "models": models}), lambda: None)
    queries = [path for path in plan.possible_artifacts() if path.endswith(".sql")]
    assert queries == ["results/models/a/model.sql"]
    (entry,) = (one for one in OUTPUTS if "model.sql" in one.files)
    assert entry.applies_to(plan.models["b"])


def test_a_booster_that_tunes_itself_gets_the_time_of_a_default_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("x,y\n1,2\n")

    def minutes(**model):
        config = {"data": "rows.csv", "target": "y", "models": {"b": {"kind": "boost", **model}}}
        return Plan(complete(config), lambda: None).minutes(None, 1)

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
        Output("pictures.own", ("own.png",), ("fit",), "", is_for_all_kinds=False),
        Output("pictures.once", ("once.png",), ("profile", "scores"), "", is_per_model=False),
        Output("texts.two", ("two.csv",), ("scores",), "", for_classes=lambda count: count == 2),
    ]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(KINDS, "forest", replace(KINDS["forest"], files=("own.png",)))
    models = {"a": {"kind": "cart"}, "b": {"kind": "forest"}}
    plan = Plan(complete({"data": "later.csv", "target": "y", "models": models}), lambda: None)
    plan.work.mkdir(parents=True)
    write_json(plan.shape, Shape(100, 2, n_classes))
    before = plan.artifacts()
    monkeypatch.setattr("treeport.pipeline.plan.OUTPUTS", OUTPUTS + entries)

    added = [Path(path).relative_to("results").as_posix() for path in plan.artifacts()]
    assert added[len(before) :] == ["models/b/own.png", "once.png", *more]
    assert plan.figures()[-2:] == ["results/models/b/own.png", "results/once.png"]
    assert plan.suits_the_target("texts.two") == bool(more)
    assert len(plan.sources_of(entries[1])["scores"]) == len(models)
