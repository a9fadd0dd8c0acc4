"""Which columns the models get, and as what, decided from the training rows."""

import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.cleaning.dummies import Dummies
from treeport.cleaning.fill import Fill
from treeport.dataset.leak_checks import CONSTANT, EMPTY, Seen, Verdict, judge
from treeport.dataset.usable_rows import UsableRows
from treeport.errors import InputError
from treeport.limits import within_limit
from treeport.table.columns import CATEGORY, NUMBER
from treeport.table.infer import Typed, infer_column
from treeport.trees.compiled import Array
from treeport.trees.threads import in_order, useful_threads


def _typed(rows: UsableRows, train: Array, threads: int) -> dict[str, Typed]:
    roles, columns = rows.roles, rows.cells.columns
    forced = dict.fromkeys([*roles.categorical, *roles.dummies], CATEGORY)
    forced |= dict.fromkeys(roles.numeric, NUMBER)
    names = [name for name in columns if name != roles.target]

    def infer(name: str) -> Typed:
        return infer_column(name, columns[name], train, rows.parser, forced.get(name))

    threads = useful_threads(threads, len(rows.cells.rows))
    return dict(zip(names, in_order(infer, names, threads), strict=True))


def _screened(
    rows: UsableRows, train: Array, typed: dict[str, Typed]
) -> tuple[dict[str, Verdict], dict[str, str]]:
    """The columns to leave out, and the leaks that stay in with their reasons."""
    unnamed = [name for name, written in rows.as_written.items() if not written.strip()]
    target, excluded = rows.target, rows.roles.excluded()
    seen = Seen(
        rows.cells.rows[train], target.values[train], target.column, unnamed * rows.config["header"]
    )
    verdicts = {
        name: judge(one.column, one.values[train], seen)
        for name, one in typed.items()
        if name not in excluded
    }
    varying = [verdict for verdict in verdicts.values() if verdict not in (EMPTY, CONSTANT)]
    nothing_else = all(verdict and verdict.circumstantial for verdict in varying)
    left_out, leaks = {}, {}
    for name, verdict in verdicts.items():
        if verdict is None:
            continue
        is_kept = name in rows.roles.keep and verdict != EMPTY
        if not (is_kept or verdict.is_doubtful or (verdict.circumstantial and nothing_else)):
            left_out[name] = verdict
        elif verdict.is_leak and len(varying) > 1:
            leaks[name] = verdict.reason
    return left_out, leaks


def plain_matrix(rows: UsableRows) -> tuple[Array, Array]:
    """The columns that pass the checks on these rows, uncleaned, and their counts of categories."""
    every_row = np.arange(len(rows.cells.rows))
    typed = _typed(rows, every_row, 1)
    left_out = rows.roles.excluded() | _screened(rows, every_row, typed)[0]
    used = [one for name, one in typed.items() if name not in left_out]
    X = np.array([one.values for one in used]).reshape(len(used), len(every_row)).T
    return X, np.array([len(one.column.levels) for one in used])


class Features:
    def __init__(self, rows: UsableRows, train: Array, threads: int) -> None:
        self.typed = _typed(rows, train, threads)
        self.automatic, self.leaks = _screened(rows, train, self.typed)
        self.identifiers = [name for name, verdict in self.automatic.items() if verdict.is_id]
        reasons = rows.roles.excluded() | {name: one.reason for name, one in self.automatic.items()}
        self.left_out = {name: reasons[name] for name in self.typed if name in reasons}
        if len(self.left_out) == len(self.typed):
            why = "; ".join(f"{name}: {reason}" for name, reason in list(reasons.items())[:8])
            raise InputError(
                f"{rows.config['data']} has no column left to learn from "
                f"({why or 'only the target'}). "
                "`clean.keep` keeps a column that is left out automatically."
            )
        self.cleaning = self._cleaning(rows)
        self.needed = [self.typed[column.name] for column in self.cleaning.columns]

    def _cleaning(self, rows: UsableRows) -> Cleaning:
        roles = rows.roles
        features = [name for name in self.typed if name not in self.left_out]
        impute = {name: rule for name, rule in roles.impute.items() if name in features}
        grouping = {by for _, by in impute.values() if by and self.automatic.get(by) != EMPTY}
        names = [name for name in self.typed if name not in self.left_out or name in grouping]
        place = {name: index for index, name in enumerate(names)}
        columns = tuple(self.typed[name].column for name in names)
        for name, column in zip(names, columns, strict=True):
            rows.parser.ask(name, self.typed[name].question)
            within_limit("categories", len(column.levels), f"Column {name!r}", "Drop it.")
            if column.has_levels and impute.get(name, ["mode"])[0] != "mode":
                raise InputError(
                    f"{name!r} holds categories, so `clean.impute` can only use its `mode`."
                )
        plain = [place[name] for name in features if name not in roles.dummies]
        dummies = [place[name] for name in roles.dummies if name in features]
        n_dummies = sum(len(columns[index].levels) for index in dummies)
        advice = "Trees take categories as they are, so list fewer columns there."
        within_limit("dummy columns", n_dummies, "`clean.dummies`", advice)
        within_limit("cells", n_dummies * len(rows.cells.rows), "`clean.dummies`", advice)
        fills = [Fill(place[name], how, place.get(by or "")) for name, (how, by) in impute.items()]
        return Cleaning(columns, tuple(plain), tuple(fills), tuple(map(Dummies, dummies)))
