"""From a config to a study: read, split, type and screen, in that order."""

from typing import Any

import numpy as np
import pyarrow as pa

from treeport.config import Config
from treeport.errors import InputError, listed
from treeport.estimators.folds import Layout
from treeport.evaluate.duplicates import Duplicates, find_duplicates
from treeport.evaluate.roles import find_roles
from treeport.evaluate.screen import Seen, judge
from treeport.evaluate.split import group_numbers, split_rows
from treeport.evaluate.study import Study
from treeport.evaluate.target import Target, read_target
from treeport.limits import within_limit
from treeport.table.cleaning import Imputation, Recipe
from treeport.table.columns import CATEGORY, NUMBER, Column, Parser
from treeport.table.infer import Typed, infer_column
from treeport.table.names import find_label
from treeport.table.numbers import decimal_mark, signs_in
from treeport.table.read import TableFile
from treeport.table.totals import ends_in_its_sum, labelled_totals
from treeport.trees.compiled import Array
from treeport.trees.threads import in_order, useful_threads

_MOST_CLASSES_SHOWN = 9
_RARE = 5


class Preparation:
    """Each stage adds to this object, and notes what a reader should be warned of."""

    def __init__(self, config: Config, threads: int = 1) -> None:
        self.config, self.warnings = config, list[str]()
        table = TableFile(config["data"], config["read"], [config["target"]], config["header"])
        find_roles(config, table.names)  # a misspelt column should not wait for a large file
        self.cells = table.read()
        self.as_written = dict(zip(table.names, table.header.as_written, strict=True))
        self.roles = find_roles(config, list(self.cells.columns))
        self.parser = Parser(config["data"], config["read"])
        self.parser.look_at(self.cells)
        self.threads = useful_threads(threads, len(self.cells.rows))
        self._keep_usable_rows()
        self._split()
        self._type_columns()
        self._screen()

    def _keep_usable_rows(self) -> None:
        self._drop_totals(labelled_totals(self.cells))
        name = self.roles.target
        target = read_target(name, self.cells.columns[name], self.parser, self.config.get("task"))
        known = np.flatnonzero(~np.isnan(target.values))
        if not target.column.has_levels and ends_in_its_sum(target.values[known]):
            self._drop_totals(np.arange(len(target.values)) == known[-1])
            target = read_target(
                name, self.cells.columns[name], self.parser, self.config.get("task")
            )
        self.warnings += filter(None, [target.warning])
        usable = self._set_aside(np.isnan(target.values), name)
        self.n_without_target, self.times = int(np.sum(~usable)), None
        if self.roles.time:
            times = self._read_times(self.roles.time)
            usable &= self._set_aside(usable & np.isnan(times), self.roles.time)
            self.times = times[usable]
        self.target: Target = target._replace(values=target.values[usable])
        if not usable.all():
            self.cells = self.cells.take(np.flatnonzero(usable))

    def _drop_totals(self, totals: Array) -> None:
        if totals.any():
            rows = listed(self.cells.rows[totals].tolist())
            self.warnings.append(f"Rows that sum up the others were set aside: row {rows}.")
            self.cells = self.cells.take(np.flatnonzero(~totals))

    def _set_aside(self, lacking: Array, name: str) -> Array:
        if lacking.any():
            rows = listed(self.cells.rows[lacking].tolist(), 5)
            words = listed(self.cells.missing_as.get(name, ()))
            hint = f" If {words} is a real value, list it under read.not_missing." * bool(words)
            self.warnings.append(
                f"Rows without a {name} were set aside: {lacking.sum():,} (row {rows}).{hint}"
            )
        return ~lacking

    def _read_times(self, name: str) -> Array:
        typed = infer_column(
            name, self.cells.columns[name], np.arange(len(self.cells.rows)), self.parser
        )
        self.parser.ask(name, typed.question)
        if typed.column.has_levels:
            examples = listed(typed.column.levels, 3)
            raise InputError(f"`split.time` needs dates or numbers, but {name!r} holds {examples}.")
        return typed.values

    def _split(self) -> None:
        roles, columns, values = self.roles, self.cells.columns, self.target.values
        self.duplicates: Duplicates = find_duplicates(
            self.cells, roles.target, roles.id, self.parser
        )
        # A repeat has its twin's group and time, so either of those keeps the two together.
        groups = None if roles.time else self.duplicates.groups
        groups = group_numbers(columns[roles.group]) if roles.group else groups
        if self.duplicates.groups is not None:
            self.warnings.append(
                f"{self.duplicates.n_rows:,} rows repeat another row. "
                "Each stays with its twin, in the split and in the folds."
            )
        classes = values.astype(np.intp) if self.target.column.has_levels else None
        self.layout = Layout(len(values), classes, groups, self.times)
        order_by = columns[roles.order_by] if roles.order_by else None
        self.train, self.test = split_rows(
            self.layout, self.config["split"], order_by, self.config["seed"]
        )
        if unused := len(values) - len(self.train) - len(self.test):
            self.warnings.append(
                f"{unused:,} earlier rows of groups that are tested on were set aside."
            )
        share, wanted = len(self.test) / len(values), self.config["split"]["test_size"]
        if len(values) >= 40 and not wanted / 2 < share < (1 + 2 * wanted) / 3:
            self.warnings.append(
                f"{share:.0%} of the rows are test rows in place of {wanted:.0%}, since whole "
                "groups or moments stay together."
            )
        if np.ptp(values[self.train]) == 0:
            raise InputError(
                f"All training rows have the same {roles.target}, so nothing can be learned. "
                "Bring more rows, or change `split`."
            )

    def _type_columns(self) -> None:
        roles = self.roles
        forced = dict.fromkeys([*roles.categorical, *roles.dummies], CATEGORY)
        forced |= dict.fromkeys(roles.numeric, NUMBER)
        names = [name for name in self.cells.columns if name != roles.target]

        def infer(name: str) -> Typed:
            return infer_column(
                name, self.cells.columns[name], self.train, self.parser, forced.get(name)
            )

        self.typed = dict(zip(names, in_order(infer, names, self.threads), strict=True))

    def _screen(self) -> None:
        roles, excluded = self.roles, self.roles.excluded()
        unnamed = [name for name, written in self.as_written.items() if not written.strip()]
        seen = Seen(
            self.cells.rows[self.train],
            self.target.values[self.train],
            self.target.column,
            unnamed * self.config["header"],
        )
        names = [name for name in self.typed if name not in excluded]
        verdicts = {
            name: judge(self.typed[name].column, self.typed[name].values[self.train], seen)
            for name in names
        }
        n_varying = sum(
            not one or one.reason not in ("empty", "constant") for one in verdicts.values()
        )
        automatic = {
            name: verdict
            for name, verdict in verdicts.items()
            if verdict
            and (name not in roles.keep or verdict.reason == "empty")
            and not (verdict.circumstantial and n_varying == 1)
        }
        reasons = excluded | {name: verdict.reason for name, verdict in automatic.items()}
        self.left_out = {name: reasons[name] for name in self.typed if name in reasons}
        self.identifiers = [name for name, verdict in automatic.items() if verdict.is_id]
        if len(self.left_out) == len(self.typed):
            why = "; ".join(f"{name}: {reason}" for name, reason in list(reasons.items())[:8])
            raise InputError(
                f"{self.config['data']} has no column left to learn from "
                f"({why or 'only the target'}). "
                "`clean.keep` keeps a column that is left out automatically."
            )

    def _recipe(self) -> Recipe:
        roles = self.roles
        features = [name for name in self.typed if name not in self.left_out]
        impute = {name: rule for name, rule in roles.impute.items() if name in features}
        grouping = {by for _, by in impute.values() if by and self.left_out.get(by) != "empty"}
        names = [name for name in self.typed if name not in self.left_out or name in grouping]
        place = {name: index for index, name in enumerate(names)}
        for name in names:
            typed = self.typed[name]
            self.parser.ask(name, typed.question)
            self.warnings += filter(None, [typed.warning])
            within_limit("categories", len(typed.column.levels), f"Column {name!r}", "Drop it.")
            if typed.column.has_levels and impute.get(name, ["mode"])[0] != "mode":
                raise InputError(
                    f"{name!r} holds categories, so `clean.impute` can only use its `mode`."
                )
        columns = tuple(self.typed[name].column for name in names)
        dummies = [place[name] for name in roles.dummies if name in features]
        n_dummies = sum(len(columns[index].levels) for index in dummies)
        advice = "Trees take categories as they are, so list fewer columns there."
        within_limit("dummy columns", n_dummies, "`clean.dummies`", advice)
        within_limit("cells", n_dummies * self.layout.n_rows, "`clean.dummies`", advice)
        return Recipe(
            columns,
            [place[name] for name in features if name not in roles.dummies],
            dummies,
            [
                Imputation(place[name], how, place.get(by or ""))
                for name, (how, by) in impute.items()
            ],
        )

    def _class_facts(self) -> dict[str, Any]:
        outcome = self.target.column
        if not outcome.has_levels:
            if "positive" in self.config:
                raise InputError(
                    f"`positive` names a class, but {outcome.name!r} is taken as "
                    "numbers. Set `task`."
                )
            return {"classes": [], "positive": None, "shown_classes": []}
        labels, target = outcome.levels, self.target.values.astype(np.intp)
        counts, tested = (
            np.bincount(target[rows], minlength=len(labels)) for rows in (self.train, self.test)
        )
        if rare := [label for label, count in zip(labels, counts, strict=True) if count < _RARE]:
            self.warnings.append(
                f"Classes with fewer than {_RARE} training rows can hardly be learned: "
                f"{listed(rare)}."
            )
        if absent := [label for label, count in zip(labels, tested, strict=True) if not count]:
            self.warnings.append(
                f"No test row is of class {listed(absent)}, so no test score covers it."
            )
        shown = sorted(np.argsort(-counts, kind="stable")[:_MOST_CLASSES_SHOWN].tolist())
        if "positive" in self.config:
            shown = [find_label(self.config["positive"], labels, "positive")]
            if len(labels) > 2:
                raise InputError(
                    f"`positive` is for two classes, and {outcome.name!r} has {len(labels)}."
                )
        elif len(labels) == 2:
            shown = [int(counts[1] <= counts[0])]
        positive = labels[shown[0]] if len(labels) == 2 else None
        return {"classes": labels, "positive": positive, "shown_classes": shown}

    def study(self) -> Study:
        recipe, order = self._recipe(), np.concatenate([self.train, self.test])
        typed = [self.typed[column.name] for column in recipe.columns]
        seen = {
            one.name: self.cells.columns[one.name].take(self.train[:1000]) for one in recipe.columns
        }
        facts = {
            "task": "classification" if self.target.column.has_levels else "regression",
            "task_reason": self.target.why,
            "target": self.roles.target,
            **self._class_facts(),
            "rows": {
                "train": len(self.train),
                "test": len(self.test),
                "without_target": self.n_without_target,
                "duplicates": self.duplicates.n_rows,
            },
            "profile": self._profile(),
            "grouped": self.layout.groups is not None,
            "id": self.roles.id,
            "group": self.roles.group,
            "time": self.roles.time,
            "decimal": self.config["read"].get("decimal") or decimal_mark(seen.values()),
            "spellings": {
                name: {"name": self.as_written[name] or name, "signs": signs_in(cells)}
                for name, cells in seen.items()
            },
            "left_out": self.left_out,
            "automatic": {
                name: why
                for name, why in self.left_out.items()
                if name not in self.roles.excluded()
            },
            "warnings": self.warnings,
        }
        values = np.empty((len(order), len(typed)))
        for place, one in enumerate(typed):
            values[:, place] = one.values[order]
        later = [list(one.later_levels) for one in typed]
        target, layout = self.target.values[order], self.layout.take(order)
        return Study(
            recipe, values, target, self.target.column, len(self.train), layout, later, facts
        )

    def _profile(self) -> list[dict[str, Any]]:
        """One entry for each column of the file, over all its usable rows."""
        columns = {name: (one.column, one.values) for name, one in self.typed.items()}
        columns[self.roles.target] = self.target.column, self.target.values
        return [self._profile_of(*columns[name]) for name in self.cells.columns]

    def _profile_of(self, column: Column, values: Array) -> dict[str, Any]:
        name, gaps = column.name, np.isnan(values)
        words = sorted(self.cells.missing_as.get(name, {}).items())
        use = f"left out: {self.left_out[name]}" if name in self.left_out else "feature"
        return {
            "column": name,
            "type": "identifier" if name in (self.roles.id, *self.identifiers) else column.kind,
            "missing": int(gaps.sum()),
            "distinct": len(np.unique(values[~gaps])),
            "taken_as_missing": ", ".join(f"{word} ({count})" for word, count in words),
            "use": "target" if name == self.roles.target else use,
        }

    def ids(self, rows: Array) -> list[tuple[str, pa.Array]]:
        name = self.roles.id
        return [(name, self.cells.columns[name].take(rows))] if name else []
