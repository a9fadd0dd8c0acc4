"""The methods that estimators and loaded models share, each a call to the workflow's own code.

They import that code when they are called, so that fitting and predicting do not wait for it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from treeport.estimators.docstrings import documented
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

    @documented
    def plot(self, labels: Mapping[Any, str] | None = None) -> "Figure":
        """Draw a single tree, a scorecard's points, or else each column's proportion of the gain.

        The gain comes from the training rows, and favours columns with many values.
        `permutation_importance` on test rows does not.

        Parameters
        ----------
        labels : dict
            Names for the classes, such as {0: "Died", 1: "Survived"}.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it. In a script, call its `savefig`, or `plt.figure(figure)` and then
            `plt.show()`.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.plot({0: "setosa", 1: "versicolor", 2: "virginica"}).savefig("tree.png")
        """
        from treeport.estimators.plotting import model_figure

        return model_figure(self._as_model(), labels or {})

    @documented
    def rules(self, tree: int | None = None) -> pd.DataFrame:
        """List the leaves as rules. A scorecard's rules are its `points`.

        A boosted tree's rules give what they add to the score. Tree 0 is the constant that
        boosting starts from; with more than two classes, there is one such tree for each.

        Parameters
        ----------
        tree : int
            The number of one tree of a forest or of boosted trees. None is all of them.

        Returns
        -------
        DataFrame
            A row for each leaf: its condition, prediction, probabilities and training rows.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=1).fit(X, y == 0)
        >>> tree.rules()[["condition", "prediction", "rows"]]
                             condition  prediction  rows
        rule
        1     petal length (cm) > 2.45       False   100
        2     petal length (cm) ≤ 2.45        True    50
        """
        from treeport.estimators.rule_frames import rule_frame

        return rule_frame(self._as_model(), self._labels, tree)

    @documented
    def points(self) -> pd.DataFrame:
        """List a scorecard's lines. Other kinds of model raise an `InputError`.

        A row of data meets one line of each term. Add their `points`, or multiply their `factor`.

        Returns
        -------
        DataFrame
            A row for each line: its condition, points, rows and observed outcome.

        Examples
        --------
        {diabetes}
        >>> card = treeport.ScorecardRegressor(max_lines=3, random_state=0).fit(X[["bmi"]], y)
        >>> card.points()[["condition", "points"]]
                          condition  points
        0                    always   151.0
        1  bmi ≤ 0.005 (or missing)   -33.0
        2               bmi > 0.005    49.0
        """
        from treeport.estimators.rule_frames import points_frame

        return points_frame(self._as_model())

    @documented
    def explain(self, rows: Any, *, as_shap: bool = False) -> Any:
        """Give each row's prediction with its reason.

        The reason is a single tree's rule, a scorecard's points, or else the three largest SHAP
        values.

        Parameters
        ----------
        rows : data frame or array
            The rows, in any form that `predict` takes.
        as_shap : bool
            Return a `shap.Explanation` for the plots of the shap package, which must be installed.
            Of two classes, it explains the positive one. Of more, choose one as in
            `explanation[:, :, "setosa"]`. Boosted trees and scorecards are explained on the scale
            of their sum, such as log-odds.

        Returns
        -------
        DataFrame or shap.Explanation
            Each row's `prediction`, its probabilities or range, and its reason under `because`.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.explain(X[:1])
           prediction  p_0  p_1  p_2                   because
        0           0  1.0  0.0  0.0  petal length (cm) ≤ 2.45
        """
        from treeport.estimators.explaining import reason_frame, shap_explanation

        model, values = self._as_model(), self._values_of(rows)
        if as_shap:
            return shap_explanation(model, values, self._threads)
        reasons = reason_frame(model, self._labels, values, self._threads)
        return reasons.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else reasons

    @documented
    def to_sql(
        self,
        dialect: str = "sqlite",
        table: str = "data",
        id: str | bool = True,
        time_zone: str | None = None,
    ) -> str:
        """Write a query that predicts from the raw columns (docs/sql.md).

        Parameters
        ----------
        dialect : str
            The database, such as `duckdb` or `postgres`.
        table : str
            The table that the query reads.
        id : str or bool
            A column to pass on, to join by. True is the `id` of a run's model, if it has one.
        time_zone : str
            Where typed timestamps get their local time, such as `America/New_York`.

        Returns
        -------
        str
            The query.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> import sqlite3
        >>> import pandas as pd
        >>> database = sqlite3.connect(":memory:")
        >>> n_rows = X[::50].to_sql("flowers", database)
        >>> pd.read_sql(tree.to_sql(table="flowers"), database)["prediction"].tolist()
        [0, 1, 2]
        >>> database.close()
        """
        from treeport.export.sql import to_sql

        return to_sql(
            self._as_portable_model(), dialect=dialect, table=table, id=id, time_zone=time_zone
        )

    @documented
    def save(self, path: str | Path) -> None:
        """Write a model file, for `treeport.load` and the `treeport` command.

        Parameters
        ----------
        path : str or Path
            The file to write or replace.

        Notes
        -----
        A saved model, like a query, reads cells as a run's model does: it trims text, and takes a
        blank as missing. So `save` and `to_sql` refuse an estimator that has a blank category, or
        two that differ only in spaces. Both also match a spelling that training never saw, such
        as `MALE`, to `male`. The estimator itself takes it as a new category.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.save("tree.npz")
        >>> treeport.load("tree.npz").predict(X[::50])
        array([0, 1, 2])
        """
        from treeport.models.saving.storage import save

        model = self._as_portable_model()
        with written_whole(Path(path)) as draft:
            save(model, draft)
