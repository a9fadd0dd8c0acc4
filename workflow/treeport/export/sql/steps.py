"""Builds a query as a chain of SELECTs. Each value is computed once, in the first step that can."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp, parse_one

from treeport.cleaning.sql_text import sql_name
from treeport.export.sql.engines import FEWER_LEAVES, Unsupported
from treeport.export.sql.writer import Writer, count_operands, verbatim

_LONGEST_NAME = 56  # bytes. PostgreSQL keeps 63.
_FEWER_COLUMNS = "Train again with fewer trees, or with some columns listed under `clean.drop`."


class UniqueNames:
    """Gives out names that no engine confuses, though some ignore letter case or accents."""

    def __init__(self) -> None:
        self._taken: set[bytes] = set()

    def new(self, wanted: str) -> str:
        name, number = wanted, 1
        while (key := self._key(name)) in self._taken:
            number += 1
            name = f"{shortened(wanted)}_{number}"
        self._taken.add(key)
        return name

    @staticmethod
    def _key(name: str) -> bytes:
        letters = unicodedata.normalize("NFKD", name.casefold())
        return "".join(char for char in letters if not unicodedata.combining(char)).encode()[:63]


def shortened(name: str) -> str:
    return name.encode()[:_LONGEST_NAME].decode(errors="ignore")


class _Value(NamedTuple):
    tree: exp.Expr
    reads: Collection[str]
    stage: str


def _column(name: str, table: str | None = None) -> exp.Expr:
    return exp.column(name, table, quoted=True)


def _reads(tree: exp.Expr) -> set[str]:
    return {column.name for column in tree.find_all(exp.Column)}


def _temporary(title: str) -> exp.Table:
    return exp.Table(this=exp.Identifier(this=f"treeport_{title}", temporary=True))


def _through_tables(
    source: exp.Table, selects: Mapping[str, exp.Select], last: exp.Select
) -> Iterator[exp.Expr]:
    """Statements that store each step, and drop it once the next has read it."""
    earlier = None
    for title, select in [*selects.items(), (None, last)]:
        if title:
            yield _dropping(title)  # a query that failed may have left it
            select.set("into", exp.Into(this=_temporary(title), temporary=True))
        yield select.from_(_temporary(earlier) if earlier else source, copy=False)
        if earlier:
            yield _dropping(earlier)
        earlier = title


def _dropping(title: str) -> exp.Expr:
    return exp.Drop(tables=[_temporary(title)], kind="TABLE", exists=True)


class QuerySteps:
    """A query's named values. Each stage, such as "cleaned", takes as many steps as it needs."""

    def __init__(self, writer: Writer, table: Sequence[str]) -> None:
        self.writer, self.stage, self._table = writer, "reading", table
        self._names = UniqueNames()
        self._values: dict[str, _Value] = {}
        self._known: dict[str, str] = {}

    def _add(self, wanted: str, value: _Value) -> str:
        plain = re.sub(r"[\W\U00010000-\U0010ffff]+", "_", wanted).strip("_")
        name = self._names.new(shortened(plain if plain[:1].isalpha() else f"c{plain}"))
        self._values[name] = value
        return sql_name(name)

    def cell(self, name: str) -> str:
        if (key := f"source.{name}") not in self._known:
            # Qualified, since SQLite takes a quoted name that it cannot find for text.
            value = _Value(_column(name, "source"), (), "cells")
            self._known[key] = self._add(f"{name} cell", value)
        return self._known[key]

    def let(self, name: str, sql: str) -> str:
        if (key := f"{self.stage}.{sql}") not in self._known:
            tree = parse_one(sql)
            is_alias = isinstance(tree, exp.Column) and self.stage.startswith("reading")
            self._known[key] = sql if is_alias else self.let_tree(name, tree, _reads(tree))
        return self._known[key]

    def let_tree(self, name: str, tree: exp.Expr, reads: Collection[str]) -> str:
        """`reads` has the values that it uses, as `let` returned them."""
        return self._add(name, _Value(tree, {read.strip('"') for read in reads}, self.stage))

    def _schedule(self, wanted: set[str]) -> list[tuple[str, list[str]]]:
        """Each step's stage, and the values that it computes. Unused values are left out."""
        needed = set(wanted)
        for name, value in reversed(self._values.items()):
            needed.update(value.reads if name in needed else ())
        steps: list[tuple[str, list[str]]] = []
        for stage in dict.fromkeys(value.stage for value in self._values.values()):
            step_of, first = dict[str, int](), len(steps)
            for name, value in self._values.items():
                if name in needed and value.stage == stage:
                    later = [step_of[read] + 1 for read in value.reads if read in step_of]
                    step_of[name] = max(later, default=first)
                    if step_of[name] == len(steps):
                        steps.append((stage, []))
                    steps[step_of[name]][1].append(name)
        return steps

    def _titles(self, stages: list[str]) -> list[str]:
        """Each step's name, which must differ from the table's."""
        totals, seen, titles = Counter(stages), Counter[str](), []
        for stage in stages:
            seen[stage] += 1
            title = f"{stage}_{seen[stage]}" if totals[stage] > 1 else stage
            titles.append(f"{title}_step" if title == self._table[-1].lower() else title)
        return titles

    def _check(self, count: int, most: int, what: str, advice: str) -> None:
        if count > most:
            title = self.writer.engine.title
            raise Unsupported(
                f"The query needs {count:,} {what}, and {title} takes {most:,}. {advice}"
            )

    def _in_parts(self, names: list[str], trees: Mapping[str, exp.Expr]) -> Iterator[list[str]]:
        """A step's values, in as many steps as the limit on names and constants needs."""
        most, first, total = self.writer.engine.most_operands, 0, 0
        for index, name in enumerate(names if most else ()):
            assert most
            count = count_operands(self.writer.written(trees[name].copy()))
            self._check(count, most, "names and constants in one expression", FEWER_LEAVES)
            if total + count > most:
                yield names[first:index]
                first, total = index, 0
            total += count
        yield names[first:]

    def _selects(self, wanted: set[str]) -> dict[str, exp.Select]:
        """The steps by their titles, in order, without their FROM."""
        engine, steps = self.writer.engine, self._schedule(wanted)
        needed = (name for _, names in steps for name in names)
        trees = {name: self.writer.in_dialect(self._values[name].tree) for name in needed}
        steps = [(stage, part) for stage, names in steps for part in self._in_parts(names, trees)]
        self._check(len(steps), engine.most_steps, "steps", "Use fewer or simpler formulas.")
        selects, live = list[exp.Select](), wanted
        for _, names in reversed(steps):
            carried = [name for name in self._values if name in live and name not in names]
            made = [exp.alias_(trees[name], name, quoted=True, copy=False) for name in names]
            width = len(carried) + len(made)
            self._check(width, engine.most_columns, "columns in one step", _FEWER_COLUMNS)
            selects.insert(0, exp.Select(expressions=[*map(_column, carried), *made]))
            live = set(carried).union(*(self._values[name].reads for name in names))
        return dict(zip(self._titles([stage for stage, _ in steps]), selects, strict=True))

    def _as_one_query(
        self, source: exp.Table, selects: Mapping[str, exp.Select], last: exp.Select
    ) -> Iterator[exp.Expr]:
        engine = self.writer.engine
        for title, select in selects.items():
            select.from_(source, copy=False)
            if engine.step_limit:
                select.limit(verbatim(engine.step_limit), copy=False)
            last.with_(title, select, materialized=engine.materializes or None, copy=False)
            source = exp.table_(title)
        yield last.from_(source, copy=False)

    def query(self, outputs: Mapping[str, str]) -> str:
        """The whole query, with these columns. It can be made only once."""
        writer, trees = self.writer, {name: parse_one(sql) for name, sql in outputs.items()}
        selects = self._selects(set[str]().union(*map(_reads, trees.values())))
        parts = [exp.to_identifier(part, quoted=True) for part in reversed(self._table)]
        source = exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False)))
        source.set("alias", exp.TableAlias(this=exp.to_identifier("source", quoted=True)))
        columns = [
            exp.alias_(writer.in_dialect(tree), name, quoted=True) for name, tree in trees.items()
        ]
        arranged = _through_tables if writer.engine.most_operands else self._as_one_query
        statements = arranged(source, selects, exp.Select(expressions=columns))
        return ";\n".join(map(writer.written, statements))
