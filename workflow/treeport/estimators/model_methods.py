"""The methods that estimators and loaded models share, each a call to the workflow's own code.

They import that code when they are called, so that fitting and predicting do not wait for it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from treeport.models.fitted.model import Model
from treeport.table.columns.column import Values
from treeport.trees.compiled import Array
from treeport.whole_files import written_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ModelMethods:
    def _as_model(self) -> Model:
        raise NotImplementedError

    def _as_portable_model(self) -> Model:
        """The model, checked to give the same answers from a saved file or a query."""
        return self._as_model()

    def _values_of(self, rows: Any) -> Values:
        raise NotImplementedError

    @property
    def _labels(self) -> Array | None:
        """The user's label for each of the model's outputs, or None in a regression."""
        raise NotImplementedError

    @property
    def _threads(self) -> int:
        raise NotImplementedError

    def plot(self, labels: Mapping[Any, str] | None = None) -> "Figure":
        """A figure of a single tree, of a scorecard's points, or else of the columns' importances.

        `labels` gives names to the classes, such as {0: "Died", 1: "Survived"}.
        """
        from treeport.estimators.plotting import model_figure

        return model_figure(self._as_model(), labels or {})

    def rules(self, tree: int | None = None) -> pd.DataFrame:
        """A row for each leaf: its condition, its answer and its training rows.

        A forest or boosted trees give the rules of every tree, or of the one numbered `tree`.
        A scorecard's rules are its lines, as `points` gives them.
        """
        from treeport.estimators.rule_frames import rule_frame

        return rule_frame(self._as_model(), self._labels, tree)

    def points(self) -> pd.DataFrame:
        """A row for each line of a scorecard: its condition, points, rows and observed outcome.

        A row of data meets one line of each term. Add their `points`, or multiply their `factor`.
        """
        from treeport.estimators.rule_frames import points_frame

        return points_frame(self._as_model())

    def explain(self, rows: Any, *, as_shap: bool = False) -> Any:
        """A frame of each row's prediction, its probabilities or range, and the reason for it.

        With `as_shap`, a `shap.Explanation` for that package's plots.
        """
        from treeport.estimators.explaining import reason_frame, shap_explanation

        model, values = self._as_model(), self._values_of(rows)
        if as_shap:
            return shap_explanation(model, values, self._threads)
        reasons = reason_frame(model, self._labels, values, self._threads)
        return reasons.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else reasons

    def to_sql(
        self,
        dialect: str = "sqlite",
        table: str = "data",
        id: str | bool = True,
        time_zone: str | None = None,
    ) -> str:
        """A query that predicts from the raw columns of `table`.

        `id` names a column to pass on. True stands for the id of a run's model, if it has one.
        `time_zone`, such as "America/New_York", is where typed timestamps get their local time.
        """
        from treeport.export.sql import to_sql

        return to_sql(
            self._as_portable_model(), dialect=dialect, table=table, id=id, time_zone=time_zone
        )

    def save(self, path: str | Path) -> None:
        """Write a model file, for `treeport.load` and the `treeport` command."""
        from treeport.models.saving.storage import save

        model = self._as_portable_model()
        with written_whole(Path(path)) as draft:
            save(model, draft)
