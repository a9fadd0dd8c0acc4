"""Turns sqlglot's tree into terms. Whatever is not named here is refused."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from sqlglot import exp

from treeport.cleaning.formulas import dates, logic, maths, patterns, text
from treeport.cleaning.formulas.syntax import ROW_WISE, position_of
from treeport.cleaning.formulas.terms import (
    BOOLEAN,
    DATE,
    NUMBER,
    TEXT,
    FormulaError,
    Operation,
    Term,
    Type,
)
from treeport.cleaning.formulas.typing_rules import TermBuilder, constant
from treeport.cleaning.sql_text import SECONDS
from treeport.errors import suggestion

_PLAIN = maths.FUNCTIONS | text.FUNCTIONS | patterns.FUNCTIONS | dates.FUNCTIONS
FUNCTIONS = [*_PLAIN, *logic.CHOICES, *dates.BY_UNIT, "concat", "date", "if", "nullif", "pi"]
ALIASES = {
    "ceiling": "ceil",
    "pow": "power",
    "len": "length",
    "substring": "substr",
    "strpos": "instr",
    "ifnull": "coalesce",
    "datediff": "date_diff",
    "datepart": "date_part",
    "dayofmonth": "day",
    "weekday": "dayofweek",
    "dow": "dayofweek",
    "doy": "dayofyear",
    "weekofyear": "week",
}
_AGGREGATES = {"sum", "avg", "mean", "median", "count", "min", "max", "stddev", "lag", "lead"}
_OPERATORS: dict[type, Operation] = {
    exp.Mul: maths.MULTIPLY,
    exp.Div: maths.DIVIDE,
    exp.IntDiv: maths.QUOTIENT,
    exp.Mod: maths.REMAINDER,
    exp.Pow: maths.POWER,
    exp.And: logic.AND,
    exp.Or: logic.OR,
    exp.DPipe: text.JOIN,
}
_SIGNS: dict[type, str] = {exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_INTEGERS = ("INT", "BIGINT", "SMALLINT", "TINYINT")
_CASTS: dict[str, Type] = {
    **dict.fromkeys((*_INTEGERS, "DOUBLE", "FLOAT", "DECIMAL"), NUMBER),
    **dict.fromkeys(("TEXT", "VARCHAR"), TEXT),
    **dict.fromkeys(("DATE", "TIMESTAMP", "TIMESTAMPNTZ", "DATETIME"), DATE),
    "BOOLEAN": BOOLEAN,
}
_LARGEST_SETTING = 10**6


def _setting(term: Term, kind: type, function: str, position: int) -> Any:
    value = term.value
    if kind is str and isinstance(value, str):
        return value
    if kind is int and isinstance(value, float) and abs(value) < _LARGEST_SETTING and not value % 1:
        return int(value)
    what = "text in single quotes" if kind is str else "a whole number"
    raise FormulaError(f"argument {position} of {function} must be {what}, the same for every row.")


def _count(function: str, given: int, allowed: Sequence[int]) -> None:
    if given not in allowed:
        counts = " or ".join(map(str, allowed))
        raise FormulaError(
            f"{function} takes {counts} argument{'s' * (counts != '1')}, not {given}."
        )


def _unit(node: exp.Expr, choices: Sequence[str]) -> str:
    word = node.name.lower().removesuffix("s")
    word = ALIASES.get(word, word)
    if word not in choices or not isinstance(node, exp.Literal | exp.Var | exp.Column):
        raise FormulaError(f"{node.name!r} is no unit that works here. {suggestion(word, choices)}")
    return word


def _unknown(name: str) -> FormulaError:
    if name in _AGGREGATES:
        advice = f"{ROW_WISE} Within a row, use +, least or greatest."
    else:
        advice = suggestion(name, [*FUNCTIONS, *ALIASES])
        advice = advice if advice.startswith("Did") else "docs/formulas.md lists those that it can."
    return FormulaError(f"{name} is not a function that a formula can use. {advice}")


def _only(node: exp.Expr, *parts: str) -> None:
    """Refuse a clause that would otherwise be passed over, such as the SYMMETRIC of a BETWEEN."""
    if any(value for part, value in node.args.items() if part not in parts):
        raise FormulaError("a formula cannot use this form of SQL.")


class Translator:
    """Translates one formula. `find` gives the table's name for a column that it names."""

    def __init__(self, terms: TermBuilder, find: Callable[[str], str]) -> None:
        self._terms, self._find = terms, find

    def term(self, node: exp.Expr) -> Term:
        try:
            return self._value(node) or self._operator(node) or self._test(node) or self._call(node)
        except FormulaError as error:
            error.position = position_of(node) if error.position is None else error.position
            raise

    def _sides(self, node: exp.Expr) -> tuple[Term, Term]:
        return self.term(node.this), self.term(node.expression)

    def _value(self, node: exp.Expr) -> Term | None:
        match node:
            case exp.Paren():
                return self.term(node.this)
            case exp.Null():
                return constant(None)
            case exp.Boolean():
                return constant(bool(node.this))
            case exp.Literal() if node.is_string:
                return constant(node.this)
            case exp.Literal():
                number = self._terms.cast(constant(node.this), NUMBER)
                if not isinstance(number.value, float) or not math.isfinite(number.value):
                    raise FormulaError(f"{node.this} is not a number that can be used.")
                return number
            case exp.Column():  # a name such as Sepal.Length needs no quotes
                name = self._find(".".join(part.name for part in node.parts))
                return self._terms.column(name)
            case exp.Cast():
                _only(node, "this", "to", "safe")
                return self._cast(self.term(node.this), node.to)
            case exp.Case() | exp.If():
                return self._case(node)
        return None

    def _cast(self, value: Term, to: exp.DataType) -> Term:
        terms, name = self._terms, getattr(to.this, "name", "")
        if name not in _CASTS:
            raise FormulaError(
                "CAST takes INTEGER, DOUBLE, DECIMAL, TEXT, BOOLEAN, DATE or TIMESTAMP."
            )
        result = terms.cast(value, _CASTS[name])
        if name == "DECIMAL":
            digits = [size.name for size in to.expressions[1:] if size.name.isdecimal()] or ["0"]
            return terms.apply(maths.ROUND, result, settings=[int(digits[0][:9])])
        if name in _INTEGERS and value.type == TEXT:
            return terms.apply(maths.ROUND, result, settings=[0])
        if name in _INTEGERS:
            return terms.apply(maths.TO_INTEGER, result)
        return terms.apply(dates.BY_UNIT["date_trunc"]["day"], result) if name == "DATE" else result

    def _case(self, node: exp.Expr) -> Term:
        is_if = isinstance(node, exp.If)
        branches = [node] if is_if else node.args["ifs"]
        conditions = [self.term(branch.this) for branch in branches]
        if node.this and not is_if:
            subject = self.term(node.this)
            conditions = [self._terms.equal(subject, value) for value in conditions]
        otherwise = node.args.get("false" if is_if else "default") or exp.Null()
        values = [*(branch.args["true"] for branch in branches), otherwise]
        return self._terms.case(conditions, list(map(self.term, values)))

    def _operator(self, node: exp.Expr) -> Term | None:
        terms = self._terms
        if type(node) in _OPERATORS:
            return terms.apply(_OPERATORS[type(node)], *self._sides(node))
        match node:
            case exp.Neg():
                value = terms.convert(self.term(node.this), NUMBER)
                if isinstance(value.value, float):
                    return constant(-(value.value or 0.0))
                return terms.apply(maths.NEGATE, value)
            case exp.Add() | exp.Sub() if isinstance(node.expression, exp.Interval):
                interval = node.expression
                unit = _unit(interval.args.get("unit") or exp.Var(this=""), list(SECONDS))
                count = self.term(interval.this)
                count = terms.apply(maths.NEGATE, count) if isinstance(node, exp.Sub) else count
                return terms.apply(dates.date_add(unit), self.term(node.this), count)
            case exp.Add():
                return terms.add(*self._sides(node))
            case exp.Sub():
                return terms.subtract(*self._sides(node))
        return None

    def _not(self, term: Term) -> Term:
        return self._terms.apply(logic.NOT, term)

    def _test(self, node: exp.Expr) -> Term | None:
        terms = self._terms
        if type(node) in _SIGNS:
            return terms.compare(_SIGNS[type(node)], *self._sides(node))
        match node:
            case exp.Not():
                return self._not(self.term(node.this))
            case exp.EQ():
                return terms.equal(*self._sides(node))
            case exp.NEQ():
                return self._not(terms.equal(*self._sides(node)))
            case exp.NullSafeEQ():
                return terms.same(*self._sides(node))
            case exp.NullSafeNEQ():
                return self._not(terms.same(*self._sides(node)))
            case exp.Is(expression=exp.Null()):
                _only(node, "this", "expression")
                return terms.is_null(self.term(node.this))
            case exp.Is(expression=exp.Boolean()):
                _only(node, "this", "expression")
                value, truth = self._sides(node)
                return terms.same(terms.convert(value, BOOLEAN), truth)
            case exp.In() if node.expressions:
                _only(node, "this", "expressions")
                return terms.among(self.term(node.this), list(map(self.term, node.expressions)))
            case exp.Between():
                _only(node, "this", "low", "high")
                value, low, high = (self.term(node.args[part]) for part in ("this", "low", "high"))
                sides = terms.compare(">=", value, low), terms.compare("<=", value, high)
                return terms.apply(logic.AND, *sides)
            case exp.Like() | exp.ILike():
                return self._like(node)
            case exp.Escape(this=exp.Like() | exp.ILike()):
                return self._like(node.this, node.expression)
        return None

    def _like(self, node: exp.Expr, *escape: exp.Expr) -> Term:
        arguments = list(map(self.term, (node.this, node.expression, *escape)))
        matches = self._apply("LIKE", [patterns.like(isinstance(node, exp.ILike))], arguments)
        return self._not(matches) if node.args.get("negate") else matches

    def _call(self, node: exp.Expr) -> Term:
        parts = node.args
        match node:
            case exp.Anonymous():
                return self._function(node.name.lower(), node.expressions)
            case exp.Extract():
                return self._function("date_part", [node.this, node.expression])
            case exp.StrPosition():
                _only(node, "this", "substr")
                return self._function("instr", [node.this, parts.get("substr")])
            case exp.Substring():
                start = parts.get("start")
                return self._function("substr", [node.this, start, parts.get("length")])
            case exp.Trim():
                _only(node, "this", "expression", "position")
                name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(parts.get("position", ""))
                return self._function(name or "trim", [node.this, node.expression])
            case exp.CurrentDate() | exp.CurrentTimestamp() | exp.CurrentTime():
                raise FormulaError("results must not depend on when they are made. Write a date.")
            case exp.Window() | exp.Filter():
                raise FormulaError(ROW_WISE)
        raise FormulaError(
            "a formula cannot use this form of SQL. docs/formulas.md lists what it can."
        )

    def _function(self, written: str, given: Sequence[exp.Expr | None]) -> Term:
        terms, name = self._terms, ALIASES.get(written, written)
        nodes = [node for node in given if node is not None]
        if name not in FUNCTIONS:
            raise _unknown(name)
        if name in dates.BY_UNIT:
            units = dates.BY_UNIT[name]
            _count(written, len(nodes), [1 + len(units["day"].takes)])
            return terms.apply(units[_unit(nodes[0], list(units))], *map(self.term, nodes[1:]))
        arguments = list(map(self.term, nodes))
        if name in _PLAIN:
            return self._apply(written, _PLAIN[name], arguments)
        if name == "pi":
            _count(name, len(nodes), [0])
            return constant(math.pi)
        if name == "date":
            _count(name, len(nodes), [1])
            return self._cast(arguments[0], exp.DataType.build("DATE"))
        if name == "nullif":
            _count(name, len(nodes), [2])
            return terms.case([terms.equal(*arguments)], [constant(None), arguments[0]])
        if name == "if":  # only in quotes does it come this way
            _count(name, len(nodes), [3])
            return terms.case(arguments[:1], arguments[1:])
        if not arguments:
            raise FormulaError(f"{written} needs at least one argument.")
        if name != "concat":
            return terms.choose(name, arguments)
        texts = [
            terms.choose("coalesce", [terms.convert(term, TEXT), constant("")])
            for term in arguments
        ]
        return reduce(lambda left, right: terms.apply(text.JOIN, left, right), texts)

    def _apply(self, name: str, forms: Sequence[Operation], arguments: Sequence[Term]) -> Term:
        by_count = {
            len(form.takes) + len(form.settings) - n_left_out: form
            for form in forms
            for n_left_out in range(len(form.defaults) + 1)
        }
        _count(name, len(arguments), sorted(by_count))
        form = by_count[len(arguments)]
        first = len(form.takes)
        given = enumerate(zip(arguments[first:], form.settings, strict=False), first + 1)
        settings = [_setting(term, kind, name, position) for position, (term, kind) in given]
        n_left_out = len(form.settings) - len(settings)
        settings += form.defaults[len(form.defaults) - n_left_out :]
        return self._terms.apply(form, *arguments[:first], settings=settings)
