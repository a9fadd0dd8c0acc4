"""Translates portable SQL into one engine's dialect, with sqlglot."""

import re
from functools import reduce

import sqlglot
from sqlglot import exp, parse_one

from treeport.export.sql.engines import ENGINES, FALLBACKS, REGEX_NAMES, Unsupported

_CONTROL = re.compile(r"([\x00-\x1f])")
_OPERAND = re.compile(r"""\[(?:[^]]|]])*]|"[^"]*"|'(?:[^']|'')*'|\d[\w.]*""")
_WIDTH = 100
_IN_FORMULAS = {"nth_part": "split_part", **REGEX_NAMES}


def verbatim(sql: str) -> exp.Expr:
    """A node for SQL that is in the dialect already."""
    return exp.Var(this=sql)


def count_operands(sql: str) -> int:
    """How many quoted names and constants it has."""
    return len(_OPERAND.findall(sql))


class Writer:
    def __init__(self, dialect: str) -> None:
        self.dialect, self.engine = dialect, ENGINES[dialect]
        self.used: set[str] = set()  # of the functions in `engines`
        self._generator = sqlglot.Dialect.get_or_raise(dialect).generator(
            pretty=True, max_text_width=_WIDTH, unsupported_level=sqlglot.ErrorLevel.RAISE
        )
        self._on_one_line = sqlglot.Dialect.get_or_raise(dialect).generator()

    def number(self, written: str) -> str:
        is_decimal = self.engine.has_decimal_literals and "." in written and "e" not in written
        return f"{written}e0" if is_decimal else written

    def _text(self, text: str) -> exp.Expr:
        """Control characters are given by their codes, which no editor will change."""
        parts: list[exp.Expr] = []
        for part in filter(None, _CONTROL.split(text)) if text else [""]:
            if _CONTROL.match(part):
                parts.append(self._call("from_code", [exp.Literal.number(ord(part))]))
            elif self.dialect == "tsql":
                parts.append(exp.National(this=part))
            else:
                parts.append(exp.Literal.string(part))
        joined = reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)
        return exp.Paren(this=joined) if len(parts) > 1 else joined

    def quote(self, text: str) -> str:
        return self._on_one_line.sql(self._text(text))

    def _argument(self, node: exp.Expr) -> str:
        node = self.in_dialect(node)
        sql = self._on_one_line.sql(node)
        is_operator = isinstance(node, exp.Binary | exp.Predicate | exp.Not | exp.Neg)
        return f"({sql})" if is_operator else sql

    def _call(self, name: str, arguments: list[exp.Expr]) -> exp.Expr:
        self.used.add(name)
        spelling = self.engine.functions.get(name)
        if isinstance(spelling, str):
            written = list(map(self._argument, arguments))
            return verbatim(spelling.format(*written, all=", ".join(written)))
        if spelling:
            values = (argument.to_py() for argument in arguments[1:])
            return verbatim(spelling(self.quote, self._argument(arguments[0]), *values))
        if name in FALLBACKS:
            portable = (f"({argument.sql(normalize_functions=False)})" for argument in arguments)
            return self.in_dialect(parse_one(FALLBACKS[name].format(*portable)))
        raise Unsupported(
            f"A formula under `clean.derive` uses {_IN_FORMULAS[name]}, which {self.engine.title} "
            "lacks or computes differently. Write it with LIKE, substr or instr, make the column "
            "in the table itself, or export to DuckDB."
        )

    def in_dialect(self, tree: exp.Expr) -> exp.Expr:
        """Spells out what sqlglot does not know of. The tree is used up."""

        def spelt(node: exp.Expr) -> exp.Expr:
            if isinstance(node, exp.Anonymous):
                return self._call(node.name, [argument.copy() for argument in node.expressions])
            if isinstance(node, exp.Literal) and node.is_string:
                return self._text(node.this)
            if isinstance(node, exp.Literal):
                node.set("this", self.number(node.this))
            return node

        return tree.transform(spelt, copy=False)

    def line(self, sql: str) -> str:
        """A short expression, on one line."""
        return self._on_one_line.sql(self.in_dialect(parse_one(sql)))

    def written(self, tree: exp.Expr) -> str:
        """The formatted SQL of a tree that is in the dialect already."""
        return self._generator.generate(tree, copy=False)
