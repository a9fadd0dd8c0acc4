"""Numbers that carry a unit, such as 70 kg or 1,248 CC."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from treeport.table.rows.cells import count_values, is_text

_NUMBER = r"[-+−$€£]?\d[\d.,]*"
_SHAPE = rf"^(?P<number>{_NUMBER}) ?(?P<unit>[\pL°][\pL°/²³]{{0,11}}[23]?\.?)$"
_MOST_UNITS = 8
_FEW_VALUES = 10


def unit_of_cells(column: pa.Array) -> pa.Array:
    return pc.extract_regex(column.cast(pa.large_string()), _SHAPE).flatten()[1]


def find_units(sample: pa.Array) -> tuple[str, ...]:
    """The units of these cells, the commonest first, if most of them are a number with one."""
    # The pattern of any letter takes milliseconds to compile, which adds up in a wide table.
    if not is_text(sample) or not pc.any(pc.match_substring_regex(sample, f"^{_NUMBER}")).as_py():
        return ()
    if len(units := unit_of_cells(sample).drop_null()) <= len(sample) / 2:
        return ()
    spellings: dict[str, str] = {}
    counts = count_values(units)
    for unit in sorted(counts, key=lambda unit: (-counts[unit], unit)):
        spellings.setdefault(unit.lower(), unit)
    # 1st, 2nd and 3rd are just categories, and so are codes whose letters are many.
    is_plain = len(spellings) == 1 or len(sample.unique()) > _FEW_VALUES
    return tuple(spellings.values()) if is_plain and len(spellings) <= _MOST_UNITS else ()


def without_units(column: pa.Array, units: Sequence[str]) -> pa.Array:
    """A cell with any other unit stays as it is, and so is no number."""
    if not units or not is_text(column):
        return column
    encoded = column.dictionary_encode()
    number, unit = pc.extract_regex(encoded.dictionary, _SHAPE).flatten()
    known = pc.is_in(pc.utf8_lower(unit), pa.array([name.lower() for name in units]))
    return pc.if_else(known, number, encoded.dictionary).take(encoded.indices)
