"""Operations on numbers. What has no answer, such as 1 / 0 or ln(0), is NULL."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from treeport.cleaning.formulas.terms import NUMBER, FormulaError, Operation, Scope, on_floats
from treeport.cleaning.sql_text import rounded, rounded_to_even, truncated
from treeport.table.columns.column import Values

_MOST_DIGITS = 15
# Where there is no answer, most engines would stop with an error.
_DIVIDE = "({0} / NULLIF({1}, 0))"
_LN = "CASE WHEN {0} > 0 THEN LN({0}) END"
_POWER = (
    "CASE WHEN {0} > 0 OR ({0} = 0 AND {1} >= 0) OR ({0} < 0 AND {1} = FLOOR({1})) "
    "THEN POWER({0}, {1}) END"
)


def _unary(function: Callable[..., Values], sql: str | Callable[..., str]) -> Operation:
    return Operation((NUMBER,), NUMBER, on_floats(function), sql, in_steps=callable(sql))


def _binary(function: Callable[..., Values], sql: str | Callable[..., str]) -> Operation:
    return Operation((NUMBER, NUMBER), NUMBER, on_floats(function), sql, in_steps=callable(sql))


def _from_c(name: str) -> Callable[..., Values]:
    """The C library's function, which SQLite uses too. numpy's last digit varies by processor."""
    return lambda *values: np.asarray(getattr(pc, name)(*values))


def _divide(left: Values, right: Values) -> Values:
    return np.where(right == 0, np.nan, left / right)


def _power(base: Values, exponent: Values) -> Values:
    undefined = np.isnan(base) | np.isnan(exponent) | ((base == 0) & (exponent < 0))
    return np.where(undefined, np.nan, _from_c("power")(base, exponent))


def _ln(values: Values) -> Values:
    return np.where(values > 0, _from_c("ln")(values), np.nan)


def nearest(values: Values) -> Values:
    """Halves go away from zero."""
    return np.where(np.abs(values) < 2**52, np.trunc(values + np.copysign(0.5, values)), values)


def _log(base: Values, values: Values) -> Values:
    """Exact for a power of the base, so that floor(log10(1000)) is 3."""
    ratio = _divide(_ln(values), _ln(base))
    return np.where(_power(base, nearest(ratio)) == values, nearest(ratio), ratio)


def _log_sql(scope: Scope, base: str, value: str) -> str:
    ratio = scope.let(f"{_LN.format(value)} / NULLIF({_LN.format(base)}, 0)")
    whole = rounded(ratio)
    is_power = f"{_POWER.format(base, whole)} = {value}"
    return f"CASE WHEN {is_power} THEN {whole} ELSE {ratio} END"


def _log_to(base: float) -> Operation:
    return _unary(
        lambda values: _log(np.full_like(values, base), values),
        lambda scope, value: _log_sql(scope, f"constant({base!r})", value),
    )


def _quotient_sql(scope: Scope, left: str, right: str) -> str:
    return truncated(scope.let(_DIVIDE.format(left, right)))


def _remainder_sql(scope: Scope, left: str, right: str) -> str:
    sql = f"CASE WHEN {right} <> 0 THEN remainder({left}, {right}) END"
    return scope.if_computed(sql, f"{left} IS NOT NULL AND {right} <> 0")


def _round(values: Values, digits: int) -> Values:
    if abs(digits) > _MOST_DIGITS:
        raise FormulaError(f"the digits must be from -{_MOST_DIGITS} to {_MOST_DIGITS}.")
    scale = float(10 ** abs(digits))
    return nearest(values * scale) / scale if digits >= 0 else nearest(values / scale) * scale


def _round_sql(value: str, digits: int) -> str:
    """The engines' own ROUND functions disagree about halves."""
    there, back = ("*", "/") if digits > 0 else ("/", "*")
    scale = float(10 ** abs(digits))
    return f"({rounded(f'{value} {there} {scale}')} {back} {scale})" if digits else rounded(value)


ADD = _binary(np.add, "({0} + {1})")
SUBTRACT = _binary(np.subtract, "({0} - {1})")
MULTIPLY = _binary(np.multiply, "({0} * {1})")
DIVIDE = _binary(_divide, _DIVIDE)
QUOTIENT = _binary(lambda left, right: np.trunc(_divide(left, right)), _quotient_sql)
REMAINDER = _binary(np.fmod, _remainder_sql)
POWER = _binary(_power, _POWER)
NEGATE = _unary(np.negative, "(- {0})")
ROUND = Operation((NUMBER,), NUMBER, on_floats(_round), _round_sql, (int,), (0,))
TO_INTEGER = _unary(np.rint, rounded_to_even("{0}"))

FUNCTIONS: dict[str, list[Operation]] = {
    "abs": [_unary(np.abs, "ABS({0})")],
    "sign": [_unary(np.sign, "as_double(SIGN({0}))")],
    "round": [ROUND],
    "floor": [_unary(np.floor, "FLOOR({0})")],
    "ceil": [_unary(np.ceil, "CEIL({0})")],
    "trunc": [_unary(np.trunc, truncated("{0}"))],
    "mod": [REMAINDER],
    "power": [POWER],
    "sqrt": [_unary(np.sqrt, "CASE WHEN {0} >= 0 THEN SQRT({0}) END")],
    "ln": [_unary(_ln, _LN)],
    "log": [_log_to(10.0), _binary(_log, _log_sql)],
    "log10": [_log_to(10.0)],
    "log2": [_log_to(2.0)],
    "atan2": [_binary(_from_c("atan2"), "ATAN2({0}, {1})")],
    "radians": [_unary(np.radians, f"({{0}} * {np.pi / 180!r})")],
    "degrees": [_unary(np.degrees, f"({{0}} * {180 / np.pi!r})")],
    "exp": [_unary(_from_c("exp"), "CASE WHEN {0} < -745 THEN 0 ELSE EXP({0}) END")],
    **{
        name: [_unary(_from_c(name), f"{name.upper()}({{0}})")]
        for name in ("sin", "cos", "tan", "atan")
    },
    **{
        name: [_unary(_from_c(name), f"CASE WHEN ABS({{0}}) <= 1 THEN {name.upper()}({{0}}) END")]
        for name in ("asin", "acos")
    },
}
