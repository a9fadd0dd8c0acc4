"""Completes the public numpydoc docstrings, so that each parameter is described once.

A docstring describes only the parameters that are its own. `documented` adds the others, from the
schema or from `_SHARED`, with the signature's order and defaults. It also gives a class the
attributes of its bases, and writes out a line such as `{iris}` that begins an example.
"""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from treeport.schema import parameters

Public = TypeVar("Public", bound=Callable[..., Any])
Entries = dict[str, tuple[str, str]]  # each name's type and description

_SECTIONS = ("Parameters", "Attributes", "Returns", "Raises", "Notes", "Examples")
_ROWS = "data frame, dict or path"
_SHARED: Entries = {
    "X": ("data frame or array", "The rows, with the same columns in `fit` and afterwards."),
    "y": ("array-like", "Each row's class or number."),
    "sample_weight": ("array-like", "Each row's weight. Only the ratios of the weights matter."),
    "frame": (_ROWS, "Raw rows, with the columns of `feature_names_in_` in any order."),
}
_LOADING = """\
>>> import treeport
>>> from sklearn.datasets import load_{0}
>>> X, y = load_{0}(return_X_y=True, as_frame=True)"""
_SET_UPS = {
    "{iris}": _LOADING.format("iris"),
    "{diabetes}": _LOADING.format("diabetes"),
    "{saved}": _LOADING.format("iris")
    + '\n>>> treeport.TreeClassifier(max_depth=2).fit(X, y).save("tree.npz")'
    + '\n>>> model = treeport.load("tree.npz")',
    "{run}": _LOADING.format("diabetes")
    + '\n>>> models = {"small": {"kind": "cart", "params": {"max_depth": 2}}}'
    + '\n>>> run = treeport.analyze(X.join(y), "target", models=models, verbose=False)',
}
_TYPES = {"integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_TYPES |= {"object": "dict", "array": "list"}
_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


def sections_of(docstring: str | None) -> dict[str, str]:
    """The text under each heading. What comes before the first is under ""."""
    summary, *rest = re.split(r"^(\w+)\n-{3,}\n", inspect.cleandoc(docstring or ""), flags=re.M)
    titles, texts = ["", *rest[::2]], [summary, *rest[1::2]]
    return {title: text.strip() for title, text in zip(titles, texts, strict=True)}


def entries_of(section: str) -> Entries:
    found = re.findall(r"^(\S+)(?: : (.*))?((?:\n .*)+)", section, re.M)
    return {name: (takes, " ".join(meaning.split())) for name, takes, meaning in found}


def _as_section(entries: Entries) -> str:
    return "\n".join(
        f"{name} : {takes}\n{textwrap.indent(textwrap.fill(meaning, 76), '    ')}"
        for name, (takes, meaning) in entries.items()
    )


def _choices(rule: dict[str, Any], task: str) -> list[str]:
    """What a rule of the schema accepts, in Python's terms."""
    if "anyOf" in rule:
        return [choice for part in rule["anyOf"] for choice in _choices(part, task)]
    if "enum" in rule:
        return list(map(repr, rule.get(task, rule["enum"])))
    if "type" not in rule:
        return [rule["title"]]
    first, *others = [rule["type"]] if isinstance(rule["type"], str) else rule["type"]
    bounds = " and ".join(f"{sign} {rule[key]}" for key, sign in _BOUNDS.items() if key in rule)
    return [f"{_TYPES[first]} {bounds}".strip(), *map(_TYPES.__getitem__, others)]


def _from_schema(rule: dict[str, Any], task: str) -> tuple[str, str]:
    *first, last = _choices(rule, task)
    meaning = re.sub(r" Default: ([\d.]+|true|false)\.$", "", rule["description"])
    meaning = re.sub(r"`loss: (\w+)`", r"`loss='\1'`", meaning.replace("`null`", "`None`"))
    meaning = re.sub(r"\[(.+?)\]\((.+?)\)", r"\1 (docs/\2)", meaning)
    return f"{', '.join(first)} or {last}" if first else last, meaning


def _hyperparameters(estimator: Any) -> Entries:
    family = {"cart": "tree"}.get(estimator._kind, estimator._kind)
    task = "classification" if hasattr(estimator, "predict_proba") else "regression"
    rules = parameters(family) | parameters("python")
    return {name: _from_schema(rule, task) for name, rule in rules.items()}


def _complete(public: Any, signed: Callable[..., Any] | None, shared: Entries) -> None:
    if not public.__doc__:  # as under `python -OO`
        return
    sections = sections_of(public.__doc__)
    known, entries = shared | entries_of(sections.get("Parameters", "")), {}
    for given in inspect.signature(signed).parameters.values() if signed else ():
        name = f"**{given.name}" if given.kind is given.VAR_KEYWORD else given.name
        if name != "self":
            takes, meaning = known[name]
            default = "" if given.default is given.empty else f", default={given.default!r}"
            entries[name] = takes + default, meaning
    sections["Parameters"] = _as_section(entries)
    for mark, lines in _SET_UPS.items():
        sections["Examples"] = sections.get("Examples", "").replace(mark, lines)
    for base in getattr(public, "__mro__", ())[1:]:
        if base.__module__.startswith(__package__):
            inherited = sections_of(base.__doc__).get("Attributes", "")
            sections["Attributes"] = f"{sections.get('Attributes', '')}\n{inherited}".strip()
    titled = (f"{one}\n{'-' * len(one)}\n{sections[one]}" for one in _SECTIONS if sections.get(one))
    public.__doc__ = "\n\n".join([sections[""], *titled]) + "\n"


def documented(public: Public) -> Public:
    """For a function, a method, or a class that users construct."""
    shared = _hyperparameters(public) if hasattr(public, "_kind") else _SHARED
    _complete(public, public, shared)
    return public


def documented_result(public: Public) -> Public:
    """For a class that users only get from a function, and that so has no parameters."""
    _complete(public, None, {})
    return public
