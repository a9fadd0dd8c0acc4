"""Explains a model's predictions, as a data frame of reasons or a `shap.Explanation`."""

from typing import Any

import numpy as np
import pandas as pd

from treeport.explain.reasons import Reasons
from treeport.export.prediction_files import probability_names
from treeport.models.fitted.model import Model
from treeport.table.columns.column import NUMBER, Column, Values
from treeport.trees.compiled import Array


def answer_columns(model: Model, labels: Array | None, outputs: Array) -> dict[str, Array]:
    answers = model.decide(outputs)
    return {
        "prediction": answers if labels is None else labels[answers],
        **{name: outputs[:, index] for index, name in enumerate(probability_names(model))},
    }


def reason_frame(model: Model, labels: Array | None, values: Values, threads: int) -> pd.DataFrame:
    outputs = model.outputs(values, threads)
    frame = pd.DataFrame(answer_columns(model, labels, outputs))
    if model.ranges:
        frame["low"], frame["high"] = model.ranges.around(values, outputs[:, 0])
    frame["because"] = Reasons(model, threads).of(values, outputs).to_pylist()
    return frame


def _as_shown(column: Column, values: Values) -> Array:
    """A column's values for shap's plots: numbers as they are, and all else as text."""
    if column.kind == NUMBER and not column.is_duration:
        return values.astype(object)
    distinct, of_row = np.unique(values, return_inverse=True)
    return np.array([column.text(value) for value in distinct], object)[of_row]


def shap_explanation(model: Model, values: Values, threads: int) -> Any:
    try:
        import shap
    except ModuleNotFoundError as error:
        error.add_note("`as_shap=True` needs the shap package: pip install shap")
        raise

    used, levels = model.cleaning.used, model.target.levels
    columns = [model.cleaning.columns[index] for index in used]
    # shap's plots take one output. Of two classes, that is the positive one.
    shown: int | slice = slice(None)
    if len(levels) <= 2:
        shown = model.positive or 0
    # A new category has a huge code, which would stretch shap's axes and colour scales.
    data = np.minimum(values[:, used], [len(column.levels) or np.inf for column in columns])
    expected = model.ensemble.expected_value()
    return shap.Explanation(
        model.contributions(values, threads)[:, used][..., shown],
        base_values=np.tile(expected, (len(values), 1))[:, shown],
        data=data,
        display_data=np.column_stack(list(map(_as_shown, columns, data.T))),
        feature_names=[column.name for column in columns],
        output_names=list(levels) if len(levels) > 2 else None,
    )
