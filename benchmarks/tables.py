"""The inputs. A seed sets the values and also moves each size by up to a tenth."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]


class Table(NamedTuple):
    name: str
    X: Any  # an array, or a frame if there are categories
    y: Any
    has_classes: bool

    def part(self, rows: Any) -> "Table":
        X = self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]
        return self._replace(X=X, y=self.y[rows])

    def drawn(self, n_rows: int) -> "Table":
        """A small table's rows repeat, but in no order that a processor could learn."""
        return self.part(np.random.default_rng(0).choice(len(self.y), n_rows, n_rows > len(self.y)))


def divided(table: Table, seed: int) -> tuple[Table, Table]:
    """Training rows, and a quarter of the rows for the test."""
    rows = np.random.default_rng(seed).permutation(len(table.y))
    return table.part(rows[len(rows) // 4 :]), table.part(rows[: len(rows) // 4])


def synthetic(n_rows: int, n_columns: int, n_classes: int, style: str, seed: int) -> Table:
    """Up to ten columns matter, alone and in pairs, under noise. 0 classes means regression."""
    rng = np.random.default_rng([seed, n_rows, n_columns, n_classes])
    X: Any = rng.normal(size=(n_rows, n_columns))
    used = rng.permutation(n_columns)[:10]
    terms = np.column_stack(
        [X[:, used], X[:, used[:3]] * X[:, used[3:6]], np.sin(2 * X[:, used[:2]])]
    )
    signal = terms @ rng.normal(size=(terms.shape[1], max(n_classes, 1)))
    signal += 0.3 * signal.std() * rng.normal(size=signal.shape)
    if style == "coarse":
        X = np.round(2 * X)
    elif style == "incomplete":
        X[rng.random(X.shape) < 0.1] = np.nan
    elif style == "categorical":
        X = pd.DataFrame(X).add_prefix("x")
        for name, n_levels in zip(
            X.columns[::2], np.resize([3, 8, 20, 100], n_columns), strict=False
        ):
            names = rng.permutation([f"v{level}" for level in range(n_levels)])
            X[name] = pd.Categorical(names[pd.qcut(X[name], n_levels, labels=False)])
    task = f"{n_classes} classes" if n_classes else "regression"
    y = signal.argmax(axis=1) if n_classes else signal[:, 0]
    return Table(f"{n_columns} {style}, {task}", X, y, bool(n_classes))


def moved(size: int, seed: int) -> int:
    return round(size * np.random.default_rng([seed, size]).uniform(1, 1.1))


def titanic() -> Table:
    """Cleaned as in the published analysis."""
    frame = pd.read_csv(ROOT / "data/titanic.csv").drop(
        columns=["PassengerId", "Name", "Ticket", "Cabin"]
    )
    frame["Age"] = frame["Age"].fillna(frame.groupby("Sex")["Age"].transform("mean"))
    frame = pd.get_dummies(frame.fillna({"Embarked": "S"}), columns=["Sex", "Embarked", "Pclass"])
    y = frame.pop("Survived").to_numpy()
    return Table("12 Titanic", frame.to_numpy(float), y, True)


def real(argument: str) -> Table:
    """FILE:TARGET, read and screened as a run would, with text as categories."""
    from treeport.config import complete
    from treeport.dataset.prepare import Preparation

    path, target = argument.rsplit(":", 1)
    config = {"data": path, "target": target, "header": not target.startswith("column_")}
    dataset = Preparation(complete(config)).dataset()
    columns = {
        f"x{place}": pd.Series(values).astype("Int64").astype("str").astype("category")
        if column.has_levels
        else values
        for place, (column, values) in enumerate(
            zip(dataset.cleaning.columns, dataset.values.T, strict=True)
        )
    }
    y = dataset.target.astype(int) if dataset.n_classes else dataset.target
    return Table(
        f"{len(columns)} {Path(path).stem}", pd.DataFrame(columns), y, bool(dataset.n_classes)
    )
