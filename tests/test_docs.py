"""The docs cannot drift from the product."""

import doctest
import inspect
import itertools
import re
import runpy

import numpy as np
import pytest

import treeport
from running import ROOT
from treeport.models.kinds import KINDS
from treeport.models.trainer import Task
from treeport.schema import parameters

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")]


def test_the_config_reference_is_the_schemas():
    written = runpy.run_path(str(ROOT / "docs/make_config.py"))["reference"]()
    assert (ROOT / "docs/config.md").read_text(encoding="utf-8") == written


@pytest.mark.parametrize(
    "name", ["TreeClassifier", "TreeRegressor", "ForestClassifier", "ForestRegressor"]
)
def test_the_schema_has_each_estimators_parameters_and_defaults(name):
    task = "regression" if "Regr" in name else "classification"
    kind = KINDS["cart" if "Tree" in name else "forest"]
    own = inspect.signature(getattr(treeport, name)).parameters
    only_in_python = {"algorithm", "categorical_features", "random_state", "n_jobs", "oob_score"}
    assert set(own) - only_in_python == {
        key for key, rule in kind.parameters.items() if rule.get("task", task) == task
    }
    classes = None if task == "regression" else np.arange(2)
    trainer = kind.trainer(Task(classes, 0))
    as_python = trainer.updated({key: own[key].default for key in set(own) - {"criterion"}})
    assert as_python.settings == trainer.settings
    for key in set(own) - only_in_python:
        if stated := re.search(r"Default: ([\d.]*\d)", parameters()[key]["description"]):
            assert own[key].default == float(stated[1])


def test_the_python_page_runs_as_printed(monkeypatch):
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs/python.md").read_text(encoding="utf-8").replace("```", "")
    example = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert result.attempted > 10
    assert not result.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_rule_graph_names_every_rule():
    source = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    graph = re.search(
        r"```mermaid(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL
    )[1]
    rules = set(re.findall(r"^(?:rule|checkpoint) (\w+):", source, re.MULTILINE))
    assert set(re.findall(r"\w+", graph)) - {"flowchart", "LR", "MINOR_OUTPUTS"} == rules


def test_the_readmes_graph_has_only_arrows_of_the_rule_graph():
    def arrows(page):
        graph = re.search(r"```mermaid(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]
        return {
            (source.strip(), target.strip())
            for line in graph.splitlines()
            for before, after in itertools.pairwise(line.split("-->"))
            for source, target in itertools.product(before.split("&"), after.split("&"))
        }

    shortcuts = arrows("README.md") - arrows("docs/architecture.md")
    assert shortcuts == {("metrics", "report_page")}  # by way of the minor outputs


def test_the_site_and_the_index_list_every_page_in_the_same_order():
    site = re.findall(r'"([\w-]+\.md)"', (ROOT / "zensical.toml").read_text("utf-8"))
    index = re.findall(r"\(([\w-]+\.md)\)", (ROOT / "docs/index.md").read_text("utf-8"))
    assert site == ["index.md", *index]
    assert sorted(site) == sorted(page.name for page in ROOT.glob("docs/*.md"))
