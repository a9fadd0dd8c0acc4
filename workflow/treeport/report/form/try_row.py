"""What the page's "Try a row" form asks, and the model that answers it in the browser."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct, to_builtins

from treeport.explain.conditions import ConditionText
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.model import Model
from treeport.report.form.derivations import derivations
from treeport.report.form.fields import Field, asked_columns, form_fields
from treeport.report.form.packed_model import PackedModel, estimated_size, packed_json, packed_model
from treeport.report.form.points import FormPoints, form_points
from treeport.report.tree.nodes import view_ends
from treeport.table.columns.column import Values
from treeport.wording import digits_to_tell_apart, number

MOST_PAGE_BYTES = 5_000_000
_MOST_LEAVES, _MOST_DEPTH = 4000, 60  # of the nodes whose conditions are put into words


class ScriptData(Struct):
    """What try_row.js reads."""

    model: PackedModel
    steps: str | None  # packed: the step to each node, if the model is a single tree
    points: FormPoints | None  # if it is a scorecard
    guide: PackedModel | None  # the tree that the page draws, if that is another model
    fields: list[Field]
    instructions: str  # packed: how the computed fields follow from the others
    classes: list[str]
    positive: int | None
    digits: int


class Form(NamedTuple):
    name: str  # of the model that answers
    guide: str | None  # the tree that is drawn below the form, with the row's path marked
    fields: list[Field]
    decision: str  # how a class is chosen, in words
    has_range: bool
    has_points: bool
    script: object  # ScriptData, in plain types


def _steps(reader: TreeReader) -> dict[int, ConditionText]:
    """The last condition on the path to each node."""
    steps = {}
    for node, conditions in reader.walk(view_ends(reader, _MOST_LEAVES, _MOST_DEPTH)):
        if node:
            column = reader.column_of(reader.summary.parent[node])
            steps[node] = reader.statement(column, conditions[column])
    return steps


def _decision(model: Model, classes: list[str]) -> str:
    """Nothing if the most probable class is predicted."""
    cutoff = model.decision.cutoff
    if cutoff and cutoff.threshold != 0.5:
        return (
            f"It predicts {classes[cutoff.positive]} where that probability is "
            f"{'at least' if cutoff.inclusive else 'above'} {number(100 * cutoff.threshold, 3)}%."
        )
    if model.decision.gains and not cutoff:
        return "It predicts the class that is worth most, which may not be the most probable."
    return ""


def _digits(model: Model, training: Values) -> int:
    """Enough that predictions far from zero still differ."""
    if model.is_classifier:
        return 0
    predictions = model.outputs(training[:: 1 + len(training) // 200].copy())
    return digits_to_tell_apart(predictions.min(), predictions.max())


def form_for(
    models: Mapping[str, Model], name: str, guide: str | None, classes: list[str], training: Values
) -> Form:
    model, derived = models[name], derivations(models[name], training)
    used = asked_columns(model) | asked_columns(models[guide or name])
    fields = form_fields(model, used, derived, training)
    script = ScriptData(
        model=packed_model(model),
        steps=packed_json(_steps(TreeReader(model))) if guide == name else None,
        points=form_points(model, classes) if model.kind.has_points else None,
        guide=packed_model(models[guide]) if guide and guide != name else None,
        fields=fields,
        instructions=packed_json(derived.instructions),
        classes=classes,
        positive=model.positive,
        digits=_digits(model, training),
    )
    decision, has_range = _decision(model, classes), model.ranges is not None
    return Form(
        name, guide, fields, decision, has_range, model.kind.has_points, to_builtins(script)
    )


def forms(
    models: Mapping[str, Model],
    recommended: str,
    tree: str | None,
    classes: list[str],
    training: Values,
) -> Iterator[Form | None]:
    """The forms to try until the page is small enough, the recommended model's first.

    The other ensembles follow, the most complex first, as they are usually closest to it. None
    stands for a page without a form, as the last resort where no tree would fit either.
    """

    def may_fit(name: str) -> bool:
        return estimated_size(models[name].trees) < MOST_PAGE_BYTES

    guide = tree if tree and may_fit(tree) else None
    if recommended != guide:
        ensembles = [name for name, model in models.items() if not model.kind.has_rules]
        ensembles.sort(key=lambda name: -models[name].kind.complexity)
        for name in filter(may_fit, dict.fromkeys([recommended, *ensembles])):
            yield form_for(models, name, guide, classes, training)
    yield form_for(models, guide, guide, classes, training) if guide else None
