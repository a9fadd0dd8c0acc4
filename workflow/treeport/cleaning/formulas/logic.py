"""Comparisons, three-valued logic, and the operations that choose among values of one type.

Each operation is made once, so that the report's form can tell which one a term has.
"""

from collections.abc import Callable
from functools import cache, reduce

import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.formulas.terms import ARROW, BOOLEAN, NUMBER, TEXT, Operation, Type

COMPARISONS = {
    "=": pc.equal,
    "<>": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
}
AND = Operation((BOOLEAN, BOOLEAN), BOOLEAN, pc.and_kleene, "flag({0} = 1 AND {1} = 1)")
OR = Operation((BOOLEAN, BOOLEAN), BOOLEAN, pc.or_kleene, "flag({0} = 1 OR {1} = 1)")
NOT = Operation((BOOLEAN,), BOOLEAN, pc.invert, "(1 - {0})")
AS_NUMBER = Operation(
    (BOOLEAN,), NUMBER, lambda truths: truths.cast(ARROW[NUMBER]), "as_double({0})"
)
FROM_NUMBER = Operation(
    (NUMBER,), BOOLEAN, lambda values: pc.not_equal(values, 0), "flag({0} <> 0)"
)


def _comparable(of: Type, value: str) -> str:
    return f"comparable({value})" if of == TEXT else value


def _compared(sign: str, of: Type) -> str:
    return f"{_comparable(of, '{0}')} {sign} {_comparable(of, '{1}')}"


@cache
def comparison(sign: str, of: Type) -> Operation:
    return Operation((of, of), BOOLEAN, COMPARISONS[sign], f"flag({_compared(sign, of)})")


@cache
def is_null(of: Type) -> Operation:
    return Operation((of,), BOOLEAN, pc.is_null, "flag({0} IS NULL)")


@cache
def among(of: Type, count: int) -> Operation:
    def compute(value: pa.Array, *options: pa.Array) -> pa.Array:
        return reduce(pc.or_kleene, (pc.equal(value, option) for option in options))

    def sql(*arguments: str) -> str:
        value, *options = (_comparable(of, argument) for argument in arguments)
        return f"flag({value} IN ({', '.join(options)}))"

    return Operation((of,) * (1 + count), BOOLEAN, compute, sql)


@cache
def case(of: Type, n_cases: int) -> Operation:
    """Its arguments are the conditions, their values, and the value if none holds."""

    def compute(*arguments: pa.Array) -> pa.Array:
        conditions = pc.make_struct(*arguments[:n_cases])
        return pc.case_when(conditions, *arguments[n_cases:])

    def sql(*arguments: str) -> str:
        pairs = zip(arguments[:n_cases], arguments[n_cases:-1], strict=True)
        cases = " ".join(f"WHEN {condition} = 1 THEN {value}" for condition, value in pairs)
        return f"CASE {cases} ELSE {arguments[-1]} END"

    condition: tuple[Type] = (BOOLEAN,)
    return Operation(condition * n_cases + (of,) * (n_cases + 1), of, compute, sql)


@cache
def coalesce(of: Type) -> Operation:
    return Operation((of, of), of, pc.coalesce, "COALESCE({0}, {1})")


def _extreme(sign: str) -> Callable[[Type], Operation]:
    """LEAST or GREATEST, ignoring NULL, which the functions of some engines do not do."""

    def sql(of: Type) -> str:
        return f"CASE WHEN {_compared(sign, of)} THEN {{0}} ELSE COALESCE({{1}}, {{0}}) END"

    def compute(left: pa.Array, right: pa.Array) -> pa.Array:
        return pc.coalesce(pc.if_else(COMPARISONS[sign](left, right), left, right), left, right)

    return cache(lambda of: Operation((of, of), of, compute, sql(of)))


# Each takes any number of values, two at a time.
CHOICES: dict[str, Callable[[Type], Operation]] = {
    "coalesce": coalesce,
    "least": _extreme("<"),
    "greatest": _extreme(">"),
}
