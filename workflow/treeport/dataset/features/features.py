"""Which columns the models get, and as what, decided from the training rows."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from treeport.cleaning.cleaning import Cleaning, Derived, needed_for
from treeport.cleaning.date_parts import DatePart
from treeport.cleaning.derivation import SourceTable
from treeport.cleaning.dummies import Dummies
from treeport.cleaning.fill import Fill
from treeport.cleaning.formulas.formula import Formula, check_formulas
from treeport.cleaning.formulas.inputs import Input
from treeport.cleaning.words import Word
from treeport.config import monotone_constraints
from treeport.dataset.constraints import constrained_columns, made_from
from treeport.dataset.features.expansion import Expansion
from treeport.dataset.features.leak_checks import (
    CONSTANT,
    EMPTY,
    Finding,
    TrainingRows,
    check_column,
    check_derived_column,
)
from treeport.dataset.features.word_source import WordSource
from treeport.dataset.rows.data_table import DataTable
from treeport.errors import InputError
from treeport.limits import within_limit
from treeport.progress import counted
from treeport.table.columns.association import Outcomes
from treeport.table.columns.column import CATEGORY, NUMBER
from treeport.table.columns.infer import TypedColumn, TypeInference
from treeport.table.values.numbers import finite
from treeport.trees.compiled import Array
from treeport.trees.threads import in_order, useful_threads

_MOST_FOUND = 100  # columns that `clean.expand` may add to a table


class Features:
    """Types, derives and checks every column but the target, and decides which are used."""

    def __init__(self, table: DataTable, train: Array, threads: int = 1) -> None:
        self._table, self._train = table, train
        roles, target, expand = table.roles, table.target, table.config.clean.expand
        self._outcomes = Outcomes(target.values, target.column.has_levels)
        self._trained = TrainingRows(table.cells.rows[train], target.values[train], target.column)
        self._inference = TypeInference(table.parser, train, self._outcomes, expand)
        self.source = SourceTable(table.cells.columns, table.parser)
        self.derived: dict[str, Derived] = {}
        self._refused = list(roles.drop)

        names = [name for name in table.cells.columns if name != roles.target]
        threads = useful_threads(threads, len(table.cells.rows))
        inferred = counted(in_order(self._infer, names, threads), len(names))
        self.typed = dict(zip(names, inferred, strict=True))
        self.source.parsed.update({typed.column: typed.values for typed in self.typed.values()})
        for name in roles.formulas:
            self._add_formula(name)

        excluded = roles.excluded()
        self._findings = {name: self._check(name) for name in self.typed if name not in excluded}
        self._pass_on_leaks()
        if expand:
            self._expand()
        self.automatic, self.leaks = self._decide()
        self.identifiers = [name for name, finding in self.automatic.items() if finding.is_id]
        reasons = excluded | {name: finding.reason for name, finding in self.automatic.items()}
        self.left_out = {name: reasons[name] for name in self.typed if name in reasons}
        self.used = [name for name in self.typed if name not in self.left_out]
        self._still_read: list[str] = []

    def leave_out(self, names: list[str], reason: str) -> None:
        """Keep these columns from the trees. The model still reads them, as its range may."""
        self.automatic |= dict.fromkeys(names, Finding(reason))
        self.left_out |= dict.fromkeys(names, reason)
        self.used = [name for name in self.used if name not in names]
        self._still_read += names

    def used_through(self, name: str) -> list[str]:
        """The derived columns that the models get, and that are made from this one."""
        parts = made_from([name], self.derived.values())
        return [part for part in parts if part not in self.left_out]

    def word_sources(self) -> list[WordSource]:
        """The text columns whose words the models get."""
        derived = (self.derived.get(name) for name in self.used)
        names = dict.fromkeys(word.of for word in derived if isinstance(word, Word))
        return [
            WordSource.of(name, self.source.text(name).take(self._train), self._refused)
            for name in names
        ]

    def _infer(self, name: str) -> TypedColumn:
        roles, forced = self._table.roles, None
        if name in roles.numeric:
            forced = NUMBER
        elif name in roles.categorical or name in roles.dummies:
            forced = CATEGORY
        cells = self.source.cells[name]
        if name in roles.formulas and forced != CATEGORY and pa.types.is_floating(cells.type):
            return self._inference.computed(name, finite(np.asarray(cells)))
        return self._inference.column(name, cells, forced)

    def _add_formula(self, name: str) -> None:
        roles = self._table.roles
        text, reads = roles.formulas[name]
        read = ((self.typed[source].column, self.typed[source].values) for source in reads)
        inputs = (Input.learn(column, values[self._train], self.source) for column, values in read)
        formula = Formula(name, text, tuple(inputs), name in roles.numeric)
        check_formulas([*self.derived.values(), formula])
        self._add(formula)

    def _pass_on_leaks(self) -> None:
        """A formula may hide a leak from the checks. It was asked for, so it stays as a suspect."""
        leaks: dict[str, str] = {}
        for name, (_, reads) in self._table.roles.formulas.items():
            for source in reads:
                finding = self._findings.get(source)
                if source in leaks:
                    leaks[name] = leaks[source]
                elif finding and finding.is_leak:
                    leaks[name] = f"it is made from {source} ({finding.reason})"
            if name in leaks and name in self._findings and not self._findings[name]:
                self._findings[name] = Finding(leaks[name], is_leak=True, is_only_suspect=True)

    def _add(self, derivation: Derived) -> None:
        name, source = derivation.name, self.source
        self.derived[name], source.cells[name] = derivation, derivation.apply(source)
        column = derivation.column
        typed = TypedColumn(column, source.values(column)) if column else self._infer(name)
        self.typed[name], source.parsed[typed.column] = typed, typed.values

    def _check(self, name: str) -> Finding | None:
        column, values = self.typed[name].column, self.typed[name].values[self._train]
        return check_column(column, values, self._trained, self._table.is_unnamed(name))

    def _repeats(self, name: str, others: list[str]) -> bool:
        """Whether the table has this column already, under other labels."""
        rows = self._train[:: 1 + len(self._train) // 2000]

        def pattern(column: str) -> Array:
            return pd.factorize(self.typed[column].values[rows])[0]

        new, sources = pattern(name), self.derived[name].reads
        # In its first year, the day of the year matches every count of days, but only by chance.
        if isinstance(self.derived[name], DatePart) and np.array_equal(new, pattern(sources[0])):
            return False
        return any(np.array_equal(new, pattern(other)) for other in others if other not in sources)

    def constrained(self) -> set[str]:
        """The columns with a monotone constraint in any model, and the formulas made of them."""
        unused = {*self._decide()[0], *self._table.roles.dummies}
        names = [name for name in self._findings if name not in unused]
        models = monotone_constraints(self._table.config)
        named = {name for constraints in models for name in constrained_columns(constraints, names)}
        return {*named, *made_from(named, self.derived.values())}

    def _candidates(self) -> list[Derived]:
        """Words come last, and from each column in turn, so that no text crowds out the others."""
        expansion, roles = Expansion(self.source, self._train, self._outcomes), self._table.roles
        constrained = self.constrained()  # predictions could go either way with its parts
        of_columns = [
            list(expansion.of(self.typed[name], finding))
            for name, finding in self._findings.items()
            if name not in constrained
        ]
        if roles.id and roles.keep and roles.id not in (*roles.drop, roles.group):
            of_id = expansion.of(self.typed[roles.id], self._check(roles.id))
            of_columns.append([part for part in of_id if part.name in roles.keep])
        turns = {
            part: index if isinstance(part, Word) else -1
            for parts in of_columns
            for index, part in enumerate(parts)
        }
        return sorted(turns, key=turns.__getitem__)

    def _expand(self) -> None:
        """Add the columns that are found, unless they fail a check. Suspects stay in."""
        most = len(self._findings) + _MOST_FOUND
        sound = [name for name, finding in self._findings.items() if not finding]
        for derivation in self._candidates():
            new = derivation.name
            if new in self.source.cells or new in self._table.roles.drop:
                continue
            self._add(derivation)
            column, values = self.typed[new].column, self.typed[new].values
            finding = check_derived_column(column, values[self._train], self._trained)
            if (finding and not finding.is_only_suspect) or self._repeats(new, sound):
                del self.typed[new], self.derived[new]
                self._refused.append(new)
            else:
                self._findings[new] = finding
            if len(self._findings) == most:
                break

    def _decide(self) -> tuple[dict[str, Finding], dict[str, str]]:
        """The columns to leave out, and the leaks that stay in with their reasons."""
        findings = self._findings.values()
        varying = [finding for finding in findings if finding not in (EMPTY, CONSTANT)]
        nothing_else = all(finding and finding.circumstantial for finding in varying)
        left_out, leaks = {}, {}
        for name, finding in self._findings.items():
            if finding is None:
                continue
            is_kept = name in self._table.roles.keep and finding != EMPTY
            is_needed = finding.circumstantial and nothing_else
            if not (is_kept or is_needed or finding.is_only_suspect):
                left_out[name] = finding
            elif finding.is_leak and len(varying) > 1:
                leaks[name] = finding.reason
        return left_out, leaks

    def plain_matrix(self) -> tuple[Array, Array]:
        """The columns that are used, not cleaned, and their counts of categories."""
        used = [self.typed[name] for name in self.used]
        X = np.reshape([typed.values for typed in used], (len(used), len(self._outcomes.values)))
        return X.T, np.array([len(typed.column.levels + typed.later_levels) for typed in used])

    @cached_property
    def cleaning(self) -> Cleaning:
        table, roles = self._table, self._table.roles
        if not self.used:
            why = "; ".join(f"{name}: {reason}" for name, reason in list(self.left_out.items())[:8])
            raise InputError(
                f"{table.config.data} has no column left to learn from "
                f"({why or 'only the target'}). "
                "`clean.keep` keeps a column that is left out automatically."
            )
        impute = {name: rule for name, rule in roles.impute.items() if name in self.used}
        grouping = {by for _, by in impute.values() if by and self.automatic.get(by) != EMPTY}
        read = {*self.used, *grouping, *self._still_read}
        names = [name for name in self.typed if name in read]
        index = {name: number for number, name in enumerate(names)}
        columns = tuple(self.typed[name].column for name in names)
        derived = needed_for(list(self.derived.values()), names)
        for name in (*names, *(column.name for part in derived for column in part.typed_inputs)):
            table.parser.ask(name, self.typed[name].question)
        for name, column in zip(names, columns, strict=True):
            within_limit("categories", len(column.levels), f"Column {name!r}", "Drop it.")
            if column.has_levels and impute.get(name, ["mode"])[0] != "mode":
                raise InputError(
                    f"{name!r} holds categories, so `clean.impute` can only use its `mode`."
                )
        plain = [index[name] for name in self.used if name not in roles.dummies]
        dummies = [index[name] for name in roles.dummies if name in self.used]
        n_dummies = sum(len(columns[dummy].levels) for dummy in dummies)
        advice = "Trees take categories as they are, so list fewer columns there."
        within_limit("dummy columns", n_dummies, "`clean.dummies`", advice)
        within_limit("cells", n_dummies * len(table.cells.rows), "`clean.dummies`", advice)
        fills = [Fill(index[name], how, index.get(by or "")) for name, (how, by) in impute.items()]
        steps = (tuple(fills), tuple(map(Dummies, dummies)), tuple(derived))
        return Cleaning(columns, tuple(plain), *steps)
