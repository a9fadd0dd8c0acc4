"""Writes docs/api.md from the docstrings: `./run python docs/make_api.py`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import treeport
from treeport.analysis import Analysis
from treeport.estimators.docstrings import Entries, entries_of, sections_of
from treeport.estimators.loaded import LoadedModel

_ESTIMATORS = [
    getattr(treeport, f"{kind}{task}")
    for kind in ("Tree", "Forest", "Boost", "Scorecard")
    for task in ("Classifier", "Regressor")
]
CHAPTERS: dict[str, list[Any]] = {
    "A whole run": [treeport.analyze, Analysis],
    "Saved models": [treeport.load, LoadedModel],
    "Estimators": _ESTIMATORS,
    "Tools": [treeport.TreeSearchCV, treeport.permutation_importance, treeport.InputError],
}
# The classes that hold shared methods: what the page calls one, and the methods' chapter.
_BASES = {
    "ModelMethods": ("model", "estimators and saved models"),
    "BaseTrees": ("estimator", "all estimators"),
    "Classifier": ("classifier", "classifiers"),
    "Regressor": ("regressor", "regressors"),
    "BaseTree": ("tree", "single trees"),
    "BaseForest": ("forest", "forests"),
    "BaseBoost": ("booster", "boosted trees and scorecards"),
    "SummedClassifier": ("booster", "boosted trees and scorecards"),
}
_OPENING = """\
# API reference

<!-- Written by make_api.py from the docstrings. -->

`help()` shows the same text, and [From Python](python.md) shows the common tasks. Names that are
not on this page are internal. The estimators also have scikit-learn's `score`, `get_params` and
`set_params`.
"""


def methods_of(public: Any) -> list[Any]:
    """A class's public methods, but for those of scikit-learn and of the workflow's `Model`."""
    found = inspect.getmembers(public, inspect.isfunction) if inspect.isclass(public) else []
    return [
        method
        for name, method in found
        if name[0] != "_" and method.__module__.startswith("treeport.estimators.")
    ]


def _owner(method: Any) -> str:
    return method.__qualname__.split(".")[0]


def _title(public: Any) -> str:
    owner, dot, name = public.__qualname__.rpartition(".")
    return _BASES.get(owner, [owner])[0] + dot + name


def _link(public: Any) -> str:
    return f"[`{public.__name__}`](#{_title(public).lower().replace('.', '')})"


def _linked(text: str) -> str:
    """A docstring names a page by its path."""
    return re.sub(r"\(docs/(([\w-]+\.md)[#\w-]*)\)", r"(see [\2](\1))", text)


def _table(title: str, entries: Entries) -> str:
    rows = [f"| {title} | Type | Meaning |", "|---|---|---|"]
    for name, (takes, meaning) in entries.items():
        takes, _, default = takes.partition(", default=")
        takes = takes.replace(">=", "≥").replace("<=", "≤")
        rows.append(f"| `{name}{f'={default}' if default else ''}` | {takes} | {meaning} |")
    return "\n".join(rows)


def _call(public: Any) -> str:
    """The signature, without types. An estimator's would only repeat its table."""
    signature = inspect.signature(public)
    given = [one for one in signature.parameters.values() if one.name != "self"]
    bare = inspect.Signature([one.replace(annotation=one.empty) for one in given])
    return f"`{_title(public)}{bare}`"


def _entry(public: Any, twin: Any = None) -> Iterator[str]:
    """A regressor leaves out what it shares with its `twin`, the classifier just above it."""
    sections = sections_of(public.__doc__)
    yield f"### {_title(public)}"
    if inspect.isfunction(public):
        yield _call(public)
    yield sections[""]
    for title in ("Parameters", "Attributes"):
        entries = entries_of(sections.get(title, ""))
        if twin:
            its = entries_of(sections_of(twin.__doc__)[title])
            entries = {name: entry for name, entry in entries.items() if its.get(name) != entry}
            lacking = [f"`{name}`" for name in its if name not in entries_of(sections[title])]
            without = f" without {', '.join(lacking)}" if lacking else ""
            yield f"It has the {title.lower()} of {_link(twin)}{without}" + (
                ", and these are new or differ:" if entries else "."
            )
        if entries:
            yield _table(title[:-1], entries)
    for title in ("Returns", "Raises"):
        for name, (kind, meaning) in entries_of(sections.get(title, "")).items():
            yield f"**{title}** `{name}`{f' ({kind})' if kind else ''}: {meaning}"
    if "Notes" in sections:
        yield sections["Notes"]
    if methods := methods_of(public):
        yield f"**Methods:** {', '.join(map(_link, methods))}"
    yield f"```pycon\n{sections['Examples']}\n```"


def reference() -> str:
    blocks, shared = [], {chapter: {} for _, chapter in _BASES.values()}
    index = ["| Name | Purpose |", "|---|---|"]
    for chapter, publics in CHAPTERS.items():
        blocks.append(f"## {chapter}")
        for above, public in zip([None, *publics], publics, strict=False):
            index.append(f"| {_link(public)} | {public.__doc__.splitlines()[0]} |")
            blocks += _entry(public, above if public in _ESTIMATORS[1::2] else None)
            for method in methods_of(public):
                if _owner(method) in _BASES:
                    shared[_BASES[_owner(method)][1]][method] = None
                else:
                    blocks += _entry(method)
    for chapter, methods in shared.items():
        blocks.append(f"## Methods of {chapter}")
        blocks += [block for method in methods for block in _entry(method)]
    constants = _table("Name", entries_of(sections_of(treeport.__doc__)["Attributes"]))
    return (
        _linked(
            "\n\n".join([_OPENING + "\n" + "\n".join(index), *blocks, "## Constants", constants])
        )
        + "\n"
    )


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), encoding="utf-8", newline="\n")
