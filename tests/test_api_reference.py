"""Every public name has a docstring whose example runs, and docs/api.md is made from them."""

import doctest
import inspect
import re
import runpy

import pytest

import treeport
from running import ROOT
from treeport.estimators.docstrings import entries_of, sections_of
from treeport.estimators.loaded import LoadedModel
from treeport.schema import parameters

MAKER = runpy.run_path(str(ROOT / "docs/make_api.py"))
LISTED = [public for chapter in MAKER["CHAPTERS"].values() for public in chapter]
METHODS = dict.fromkeys(method for public in LISTED for method in MAKER["methods_of"](public))
PUBLIC = [treeport, *LISTED, *METHODS]


def name_of(public):
    return getattr(public, "__qualname__", public.__name__)


def described(public, section):
    return entries_of(sections_of(public.__doc__).get(section, ""))


def run_example(public):
    """Returns the names that it made."""
    example = doctest.DocTestParser().get_doctest(public.__doc__, {}, name_of(public), None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    result = runner.run(example, clear_globs=False)
    assert result.attempted and not result.failed
    return example.globs


def test_the_reference_is_up_to_date():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert page == MAKER["reference"](), "Run ./run python docs/make_api.py"
    headings = [name.lower().replace(".", "") for name in re.findall(r"^### (.*)", page, re.M)]
    assert len(set(headings)) == len(headings) == len(PUBLIC) - 1
    assert set(re.findall(r"\]\(#(.*?)\)", page)) <= set(headings)


def test_the_reference_has_every_public_name():
    assert set(treeport.__all__) <= {*map(name_of, LISTED), *described(treeport, "Attributes")}


@pytest.mark.parametrize("public", PUBLIC[1:], ids=name_of)
def test_a_docstring_has_every_parameter_and_an_example(public):
    sections = sections_of(public.__doc__)
    assert sections[""].splitlines()[0].endswith(".")
    assert ">>>" in sections["Examples"]
    if inspect.isfunction(public) or hasattr(public, "set_params"):
        signature = inspect.signature(public)
        names = [name.lstrip("*") for name in described(public, "Parameters")]
        assert names == [name for name in signature.parameters if name != "self"]
    if inspect.isfunction(public) and signature.return_annotation is not None:
        assert sections.keys() & {"Returns", "Raises"}


@pytest.mark.parametrize(
    "public", [one for one in PUBLIC if "treeport.analyze(" not in str(one.__doc__)], ids=name_of
)
def test_an_example_runs_as_printed(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = run_example(public).get("model")
    if type(model) is public:
        own = [name for name in dir(model) if re.fullmatch(r"[a-z]\w*_", name)]
        assert set(own) <= set(described(public, "Attributes"))


def test_the_examples_of_a_whole_run_run_as_printed(tmp_path, monkeypatch):
    """They begin with the same call, which is made once."""
    runs, analyze = {}, treeport.analyze

    def once(*given, **config):
        key = repr((given, config))
        runs[key] = runs.get(key) or analyze(*given, cores=1, **config)
        return runs[key]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(treeport, "analyze", once)
    for public in PUBLIC:
        if "treeport.analyze(" in str(public.__doc__):
            run_example(public)
    assert len(runs) == 1


def test_help_gives_the_schemas_description_in_pythons_terms():
    tree, boost = (
        described(one, "Parameters") for one in (treeport.TreeRegressor, treeport.BoostRegressor)
    )
    meaning = parameters("tree")["max_depth"]["description"]
    assert tree["max_depth"] == ("int >= 1 or None, default=None", meaning)
    assert tree["criterion"][0] == "'squared_error' or None, default='squared_error'"
    assert boost["quantile"][1] == "The quantile that `loss='quantile'` predicts."
    assert LoadedModel.predict_proba in METHODS
