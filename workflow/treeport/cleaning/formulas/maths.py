"""Operations on numbers. What has no answer, such as 1 / 0 or ln(0), is NULL."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from treeport.cleaning.formulas.terms import NUMBER, Mistake, Operation, on_floats
from treeport.table.columns import Values

_MOST_DIGITS = 15


def _unary(function: Callable[..., Values], sql: str) -> Operation:
    return Operation((NUMBER,), NUMBER, on_floats(function), sql)


def _binary(function: Callable[..., Values], sql: str) -> Operation:
    return Operation((NUMBER, NUMBER), NUMBER, on_floats(function), sql)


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


def _log_sql(base: str, value: str) -> str:
    ratio = f"LN({value}) / LN({base})"
    return f"CASE WHEN POWER({base}, ROUND({ratio})) = {value} THEN ROUND({ratio}) ELSE {ratio} END"


def _log_to(base: float) -> Operation:
    return _unary(
        lambda values: _log(np.full_like(values, base), values), _log_sql(repr(base), "{0}")
    )


def _round(values: Values, digits: int) -> Values:
    if abs(digits) > _MOST_DIGITS:
        raise Mistake(f"the digits must be from -{_MOST_DIGITS} to {_MOST_DIGITS}.")
    scale = float(10 ** abs(digits))
    return nearest(values * scale) / scale if digits >= 0 else nearest(values / scale) * scale


def _round_sql(value: str, digits: int) -> str:
    """SQLite's own ROUND(x, digits) goes by way of text, and rounds some values the other way."""
    there, back = ("*", "/") if digits > 0 else ("/", "*")
    scale = float(10 ** abs(digits))
    return f"(ROUND({value} {there} {scale}) {back} {scale})" if digits else f"ROUND({value})"


ADD = _binary(np.add, "({0} + {1})")
SUBTRACT = _binary(np.subtract, "({0} - {1})")
MULTIPLY = _binary(np.multiply, "({0} * {1})")
DIVIDE = _binary(_divide, "(1.0 * {0} / {1})")
QUOTIENT = _binary(lambda left, right: np.trunc(_divide(left, right)), "TRUNC(1.0 * {0} / {1})")
REMAINDER = _binary(np.fmod, "MOD({0}, {1})")
POWER = _binary(_power, "CASE WHEN {0} <> 0 OR {1} >= 0 THEN POWER({0}, {1}) END")
NEGATE = _unary(np.negative, "(- {0})")
ROUND = Operation((NUMBER,), NUMBER, on_floats(_round), _round_sql, (int,), (0,))
TO_INTEGER = _unary(
    np.rint, "CASE WHEN ABS(MOD({0}, 1)) = 0.5 THEN 2 * ROUND({0} / 2) ELSE ROUND({0}) END"
)

FUNCTIONS: dict[str, list[Operation]] = {
    "abs": [_unary(np.abs, "ABS({0})")],
    "sign": [_unary(np.sign, "SIGN({0})")],
    "round": [ROUND],
    "floor": [_unary(np.floor, "FLOOR({0})")],
    "ceil": [_unary(np.ceil, "CEIL({0})")],
    "trunc": [_unary(np.trunc, "TRUNC({0})")],
    "mod": [REMAINDER],
    "power": [POWER],
    "sqrt": [_unary(np.sqrt, "SQRT({0})")],
    "ln": [_unary(_ln, "LN({0})")],
    "log": [_log_to(10.0), _binary(_log, _log_sql("{0}", "{1}"))],
    "log10": [_log_to(10.0)],
    "log2": [_log_to(2.0)],
    "atan2": [_binary(_from_c("atan2"), "ATAN2({0}, {1})")],
    "radians": [_unary(np.radians, "RADIANS({0})")],
    "degrees": [_unary(np.degrees, "DEGREES({0})")],
    **{
        name: [_unary(_from_c(name), f"{name.upper()}({{0}})")]
        for name in ("exp", "sin", "cos", "tan", "asin", "acos", "atan")
    },
}
