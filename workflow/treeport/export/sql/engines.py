"""Each SQL engine's limits, and its spelling of the functions that portable SQL adds.

A spelling is a template of the arguments. If it has to look inside constant arguments, it is a
function of `quote`, which writes a text, the first argument's SQL and the others' values.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from treeport.cleaning.formulas.text import letters_changed
from treeport.errors import InputError

Quote = Callable[[str], str]
Spelling = str | Callable[..., str]

QUERY_HEADER = "-- A treeport model"  # of every query
FEWER_LEAVES = (
    "Train a smaller model: lower `n_estimators` or `max_depth`, or raise `min_samples_leaf`."
)
_DECIMAL = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-2]?[0-9]?[0-9])?$"
_GROUPED = "^[1-9][0-9]?[0-9]?(,[0-9][0-9][0-9])+([.][0-9]*)?$"
_PATTERN_PART = re.compile(r"\[\^?\]?[^\]]*\]|.", re.DOTALL)
_RANGE = re.compile("(.)-(.)", re.DOTALL)
_CONTROLS = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})
# What `tidy` takes for a space, and what it drops, as the inside of a pattern's
# brackets. Its escape sequences are left, and give a cell that SQL is not sure of.
_SPACES = "\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_INVISIBLE = "\x01-\x08\x0e-\x1a\x7f\u200b\ufeff"
_REPLACE_ALL = "REGEXP_REPLACE({}, {}, {}, 'g')"
_MEGABYTE = 2**20
# Ranges of letters: Hebrew, Arabic, kana, Chinese and Korean, which have no case; and those whose
# case every engine that knows Unicode changes alike.
UNCASED = "\u05d0-\u05ea\u0621-\u064a\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3"
_PLAIN_LETTERS = f" -~À-Þà-įĹ-ňŌ-žЀ-џ{UNCASED}"


class Unsupported(InputError):
    """The engine cannot run this model."""


@dataclass(frozen=True)
class Engine:
    title: str
    functions: Mapping[str, Spelling]
    is_tested: bool = True  # whether the tests run its queries
    most_bytes: int = 1000 * _MEGABYTE
    most_columns: int = 10_000
    most_steps: int = 1000
    deepest_case: int = 30
    has_decimal_literals: bool = True  # whether 0.1 is no float unless it is written 0.1e0
    # Some engines copy a step's expressions into each place that uses them, unless kept from it.
    materializes: bool = False
    step_limit: str = ""  # a LIMIT that leaves every row
    # Or each step is a statement that fills a temporary table, with so many names and constants.
    most_operands: int | None = None
    banned_in_names: str = ""


def _regex(pattern: str, start: str = "(?s)", end: str = r"\z") -> str:
    def translated(part: str) -> str:
        if len(part) > 1:
            return "[" + re.sub(r"[][\\&]", r"\\\g<0>", part[1:-1]) + "]"
        return {"*": ".*", "?": "."}.get(part, re.sub(r"[]\\.^$+(){}|]", r"\\\g<0>", part))

    parts = ["^", *map(translated, _PATTERN_PART.findall(pattern)), end]
    parts = parts[2:] if parts[1] == ".*" else parts
    parts = parts[:-2] if parts[-2:-1] == [".*"] else parts
    regex = "".join(parts).translate(_CONTROLS)
    return start + regex if {".", ".*"} & set(parts) else regex


def _like(pattern: str) -> str:
    changes = {"*": "%", "?": "_", "%": "[%]", "_": "[_]"}
    return "".join(changes.get(part, part) for part in _PATTERN_PART.findall(pattern))


def _with_regex(
    matches: str, double: str, replace_all: str = "REGEXP_REPLACE({}, {}, {})", **notation: str
) -> dict[str, Spelling]:
    """The functions that follow from the templates for using a regular expression."""

    def fits(quote: Quote, text: str, pattern: str) -> str:
        return matches.format(text, quote(_regex(pattern, **notation)))

    def tidy(quote: Quote, text: str) -> str:
        visible = replace_all.format(text, quote(f"[{_INVISIBLE}]"), "''")
        return f"TRIM({replace_all.format(visible, quote(f'[{_SPACES}]+'), quote(' '))})"

    is_decimal = matches.format("{0}", f"'{_DECIMAL}'")
    return {
        "fits": fits,
        "tidy": tidy,
        "parse_number": f"CASE WHEN {is_decimal} THEN CAST({{0}} AS {double}) END",
        "is_grouped": matches.format("{0}", f"'{_GROUPED}'"),
        "as_double": f"CAST({{0}} AS {double})",
    }


def _by_replacing(quote: Quote, text: str, old: Iterable[str], new: Iterable[str]) -> str:
    for before, after in zip(old, new, strict=True):
        text = f"REPLACE({text}, {quote(before)}, {quote(after)})"
    return text


def _trim_by_regex(template: str) -> Callable[..., str]:
    def trim(quote: Quote, text: str, characters: str) -> str:
        run = "[" + re.sub(r"[][\\^&-]", r"\\\g<0>", characters).translate(_CONTROLS) + "]+"
        return f"REGEXP_REPLACE({text}, {quote(template.format(run))}, '')" if characters else text

    return trim


def _calendar(template: str) -> dict[str, Spelling]:
    fields = ("YEAR", "MONTH", "DAY")
    return {f"{field.lower()}_of": template.replace("FIELD", field) for field in fields}


def _each_of(ranges: str) -> str:
    """The characters that a pattern such as a-z stands for."""
    return _RANGE.sub(lambda ends: "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1))), ranges)


SPACE_CHARACTERS = _each_of(_SPACES)


def _sqlite_tidy(quote: Quote, text: str) -> str:
    letter = "SUBSTR(_rest, 1, 1)"
    longer = (
        f"CASE WHEN {letter} GLOB {quote(f'[{_SPACES}]')} THEN RTRIM(_done) || ' ' "
        f"WHEN {letter} GLOB {quote(f'[{_INVISIBLE}]')} THEN _done ELSE _done || {letter} END"
    )
    is_untidy = f"{text} GLOB '*  *' OR REPLACE({text}, ' ', '') GLOB "
    is_untidy += quote(f"*[{_SPACES}{_INVISIBLE}]*")
    return f"CASE WHEN {is_untidy} THEN TRIM({_sqlite_walk(text, longer)}) ELSE {text} END"


def _tsql_tidy(quote: Quote, text: str) -> str:
    """One invisible character stands in for all, and then marks each space."""
    spaces, invisible, mark = SPACE_CHARACTERS, _each_of(_INVISIBLE), "\x01"
    plain = " " * len(spaces) + mark * len(invisible)
    text = f"TRANSLATE({text}, {quote(spaces + invisible)}, {quote(plain)})"
    old, new = (mark, " ", f"{mark} ", mark), ("", f" {mark}", "", "")
    return f"TRIM({_by_replacing(quote, text, old, new)})"


def _sqlite_walk(text: str, longer: str) -> str:
    """A text rebuilt a character at a time. `longer` is `_done` with the first of `_rest`."""
    return (
        f"(WITH RECURSIVE walk(_done, _rest) AS (SELECT '', {text} UNION ALL SELECT {longer}, "
        "SUBSTR(_rest, 2) FROM walk WHERE _rest <> '') SELECT _done FROM walk WHERE _rest = '')"
    )


def _sqlite_split_part(quote: Quote, text: str, separator: str, position: int) -> str:
    mark = quote(separator)
    end = f"COALESCE(NULLIF(INSTR(_rest, {mark}), 0), LENGTH(_rest) + 1)"
    wanted = str(position) if position > 0 else f"(SELECT MAX(_n) FROM parts) - {-position - 1}"
    return (
        f"(WITH RECURSIVE parts(_n, _rest) AS (SELECT 1, {text} UNION ALL "
        f"SELECT _n + 1, SUBSTR(_rest, INSTR(_rest, {mark}) + {len(separator)}) FROM parts "
        f"WHERE INSTR(_rest, {mark})) SELECT COALESCE(MAX(SUBSTR(_rest, 1, {end} - 1)), "
        f"SUBSTR({text}, 1, 0)) FROM parts WHERE _n = {wanted})"
    )


def _mysql_split_part(quote: Quote, text: str, separator: str, position: int) -> str:
    """One character stands in for the separator, whose occurrences might overlap."""
    mark = quote("\x01")
    marked = f"REPLACE({text}, {quote(separator)}, {mark})"
    padding = f"REPEAT({mark}, {abs(position)})"
    padded = f"CONCAT({marked}, {padding})" if position > 0 else f"CONCAT({padding}, {marked})"
    last = -1 if position > 0 else 1
    return f"SUBSTRING_INDEX(SUBSTRING_INDEX({padded}, {mark}, {position}), {mark}, {last})"


def _sqlite_translate(text: str, old: str, new: str) -> str:
    letter = "SUBSTR(_rest, 1, 1)"
    changed = f"SUBSTR({new}, NULLIF(INSTR({old}, {letter}), 0), 1)"
    return _sqlite_walk(text, f"_done || COALESCE({changed}, {letter})")


def _case_by_lookup(beyond_ascii: str, translate: Callable[..., str]) -> dict[str, Spelling]:
    """For an engine whose LOWER and UPPER can be trusted only with A to Z."""

    def change(name: str, quote: Quote, text: str) -> str:
        others = translate(text, *map(quote, letters_changed(name)))
        return f"CASE WHEN {text} {beyond_ascii} THEN {others} ELSE {name.upper()}({text}) END"

    return {f"{name}_case": partial(change, name) for name in ("lower", "upper")}


# The usual spellings. A name that an engine lacks is looked up in FALLBACKS.
_DEFAULTS: dict[str, Spelling] = {
    "as_text": "CAST({0} AS TEXT)",
    "exact": "{0}",  # text that compares by its characters, whatever the column's collation
    "comparable": "{0}",  # the same, in their order, and with spaces at the end counted
    "fold": "LOWER(REPLACE({0}, 'İ', 'i̇'))",  # A to Z in lower case, and maybe other letters
    "n_characters": "LENGTH({0})",
    "from_code": "CHR({0})",
    "trim_start": "LTRIM({0}, {1})",
    "trim_end": "RTRIM({0}, {1})",
    "trim_both": "TRIM({0}, {1})",
    "swap": "TRANSLATE({0}, {1}, {2})",  # no new character may be among the later old ones
    "as_integer": "CAST({0} AS INTEGER)",  # of a small whole number
    "constant": "{0}",  # a float
    "many_trees": "{0}",  # their sum
    "largest": "GREATEST({all})",  # of values that are not NULL
    "flag": "CASE WHEN {0} THEN 1 WHEN NOT {0} THEN 0 END",  # a condition as 1, 0 or NULL
}
# Templates in portable SQL. Those for formulas give NULL for what not all engines compute alike.
FALLBACKS = {
    "number_as_text": "as_text({0})",  # with all of a float's digits
    "date_as_text": "as_text({0})",  # as 2024-01-31 10:30:00
    "is_typed": "(NOT is_text({0}))",  # of a cell that holds a time
    "in_zone": "date_as_text({0})",  # the same, with an instant as the named zone shows it
    "lower_case": f"CASE WHEN NOT fits({{0}}, '*[^{_PLAIN_LETTERS}ß]*') THEN LOWER({{0}}) END",
    "upper_case": f"CASE WHEN NOT fits({{0}}, '*[^{_PLAIN_LETTERS}]*') THEN UPPER({{0}}) END",
    "fifteen_digits": (
        "exact(CASE WHEN {0} = 0 THEN '0' WHEN ABS({0}) BETWEEN 0.001 AND 999999999 "
        "AND n_characters(as_text({0})) <= 15 AND NOT fits(as_text({0}), '*[eE]*') THEN "
        "CASE WHEN fits(as_text({0}), '*.0') THEN REPLACE(as_text({0}), '.0', '') "
        "ELSE as_text({0}) END END)"
    ),
    "remainder": (
        "CASE WHEN {1} = FLOOR({1}) AND ABS({0}) < 1e15 "
        "THEN {0} - {1} * SIGN({0} / {1}) * FLOOR(ABS({0} / {1})) END"
    ),
}
REGEX_FUNCTIONS = {
    "regex_matches": "regexp_matches(text, pattern, options)",
    "regex_extract": "regexp_extract(text, pattern, group, options)",
    "regex_replace": "regexp_replace(text, pattern, replacement, options)",
}
REGEX_NAMES = {name: call.partition("(")[0] for name, call in REGEX_FUNCTIONS.items()}
_AS_IN_DUCKDB = {name: function + "({all})" for name, function in REGEX_NAMES.items()}

_SQLITE: dict[str, Spelling] = {
    **_AS_IN_DUCKDB,  # the user has to define these
    "number_as_text": "CASE TYPEOF({0}) WHEN 'real' THEN QUOTE({0}) ELSE CAST({0} AS TEXT) END",
    "is_text": "(TYPEOF({0}) = 'text')",
    "exact": "({0} COLLATE BINARY)",
    "fold": "LOWER({0})",
    "from_code": "CHAR({0})",
    "tidy": _sqlite_tidy,
    "swap": _by_replacing,
    "fits": "({0} GLOB {1})",
    # Compared with a number, text that is one whole is converted, and other text is not.
    "parse_number": "CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",
    "is_grouped": (
        "({0} GLOB '[1-9]*,*' AND {0} NOT GLOB '*.*[^0-9]*' AND {0} || '.' GLOB "
        "PRINTF('%,d', REPLACE({0}, ',', '')) || '.*')"
    ),
    "as_double": "CAST({0} AS REAL)",
    "flag": "{0}",
    "largest": "MAX({all})",
    "year_of": "CAST(STRFTIME('%Y', {0} * 86400, 'unixepoch') AS REAL)",
    "month_of": "CAST(STRFTIME('%m', {0} * 86400, 'unixepoch') AS REAL)",
    "day_of": "CAST(STRFTIME('%d', {0} * 86400, 'unixepoch') AS REAL)",
    **_case_by_lookup("GLOB '*[^ -~]*'", _sqlite_translate),
    "fifteen_digits": "CASE WHEN {0} IS NOT NULL THEN PRINTF('%.15g', {0} + 0.0) END",
    "remainder": "MOD({0}, {1})",
    "nth_part": _sqlite_split_part,
}
_DUCKDB: dict[str, Spelling] = {
    **_AS_IN_DUCKDB,
    **_with_regex("REGEXP_MATCHES({0}, {1})", "DOUBLE", _REPLACE_ALL),
    **_calendar("CAST(FIELD(DATE '1970-01-01' + CAST({0} AS INTEGER)) AS DOUBLE)"),
    "in_zone": (
        "CASE WHEN TYPEOF({0}) = 'TIMESTAMP WITH TIME ZONE' THEN CAST(TIMEZONE({1}, "
        "TRY_CAST(CAST({0} AS TEXT) AS TIMESTAMPTZ)) AS TEXT) ELSE CAST({0} AS TEXT) END"
    ),
    "is_text": "(TYPEOF({0}) = 'VARCHAR' OR TYPEOF({0}) LIKE 'ENUM%')",
    "exact": '({0} COLLATE "binary")',
    "flag": "CAST({0} AS INTEGER)",
    "lower_case": "LOWER({0})",
    "upper_case": "UPPER({0})",
    "fifteen_digits": "PRINTF('%.15g', {0} + 0e0)",
    "remainder": "({0} % {1})",
    "nth_part": "SPLIT_PART({0}, {1}, {2})",
}
_POSTGRES: dict[str, Spelling] = {
    **_with_regex("({0} ~ {1})", "DOUBLE PRECISION", _REPLACE_ALL, start="", end="$"),
    **_calendar("DATE_PART('FIELD', DATE '1970-01-01' + CAST({0} AS INTEGER))"),
    # A date's own text follows the session's DateStyle.
    "date_as_text": "(TO_JSONB({0}) #>> '{{}}')",
    "in_zone": (
        "(CASE WHEN PG_TYPEOF({0}) = CAST('timestamptz' AS REGTYPE) THEN TO_JSONB(TIMEZONE({1}, "
        "CAST(TO_JSONB({0}) #>> '{{}}' AS TIMESTAMPTZ))) ELSE TO_JSONB({0}) END #>> '{{}}')"
    ),
    "is_typed": "(CAST(PG_TYPEOF({0}) AS TEXT) LIKE 'timestamp%')",
    "is_text": "(JSONB_TYPEOF(TO_JSONB({0})) = 'string')",
    "exact": '({0} COLLATE "C")',
    "comparable": '({0} COLLATE "C")',
    "fold": "LOWER({0})",
    "trim_both": "BTRIM({0}, {1})",
    **_case_by_lookup("~ '[^ -~]'", "TRANSLATE({}, {}, {})".format),  # LOWER follows the collation
    "constant": "CAST({0} AS DOUBLE PRECISION)",
    "flag": "CAST({0} AS INTEGER)",
    "nth_part": "SPLIT_PART({0}, {1}, {2})",
}
_MYSQL: dict[str, Spelling] = {
    **_with_regex("({0} REGEXP {1})", "DOUBLE"),
    **_calendar("CAST(FIELD(DATE '1970-01-01' + INTERVAL {0} DAY) AS DOUBLE)"),
    "as_text": "CONVERT({0} USING utf8mb4)",
    # A TIMESTAMP cannot be told from a DATETIME, so both are read only in a session of that zone.
    "in_zone": (
        "CONCAT(CONVERT({0} USING utf8mb4), IF(CHARSET({0}) <> 'binary' OR {0} NOT LIKE '%:%' "
        "OR CONVERT_TZ({0}, @@time_zone, {1}) = {0}, '', ' in another zone'))"
    ),
    "is_text": "(CHARSET({0}) <> 'binary')",
    "exact": "(CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin)",
    "comparable": "CAST({0} AS BINARY)",
    "n_characters": "CHAR_LENGTH({0})",
    "from_code": "CHAR({0} USING utf8mb4)",
    "trim_start": _trim_by_regex("^{0}"),
    "trim_end": _trim_by_regex(r"{0}\z"),
    "trim_both": _trim_by_regex(r"^{0}|{0}\z"),
    "swap": _by_replacing,
    "as_integer": "CAST({0} AS SIGNED)",
    "flag": "{0}",
    "remainder": "MOD({0}, {1})",
    "nth_part": _mysql_split_part,
}
_BIGQUERY: dict[str, Spelling] = {
    **_with_regex("REGEXP_CONTAINS({0}, {1})", "FLOAT64"),
    **_calendar("CAST(EXTRACT(FIELD FROM DATE_FROM_UNIX_DATE(CAST({0} AS INT64))) AS FLOAT64)"),
    "as_text": "CAST({0} AS STRING)",
    "in_zone": (
        "IF(TYPEOF({0}) = 'TIMESTAMP', CAST(DATETIME(SAFE_CAST(CAST({0} AS STRING) AS TIMESTAMP), "
        "{1}) AS STRING), CAST({0} AS STRING))"
    ),
    "is_text": "(TYPEOF({0}) = 'STRING')",
    "exact": "COLLATE({0}, '')",
    "as_integer": "CAST({0} AS INT64)",
    "flag": "CAST({0} AS INT64)",
}
_SNOWFLAKE: dict[str, Spelling] = {
    **_with_regex("(REGEXP_INSTR({0}, {1}, 1, 1, 0, 's') > 0)", "DOUBLE", start="", end="$"),
    **_calendar("CAST(FIELD(DATEADD(DAY, CAST({0} AS INTEGER), DATE '1970-01-01')) AS DOUBLE)"),
    "as_text": "CAST({0} AS VARCHAR)",
    "number_as_text": (
        "IFF(TYPEOF(TO_VARIANT({0})) = 'DOUBLE', TO_JSON(TO_VARIANT({0})), CAST({0} AS VARCHAR))"
    ),
    "in_zone": (
        "IFF(TYPEOF(TO_VARIANT({0})) IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ'), "
        "TO_VARCHAR(CONVERT_TIMEZONE({1}, TRY_TO_TIMESTAMP_TZ(CAST({0} AS VARCHAR))), "
        "'YYYY-MM-DD HH24:MI:SS.FF6'), CAST({0} AS VARCHAR))"
    ),
    "is_text": "IS_VARCHAR(TO_VARIANT({0}))",
    "exact": "COLLATE({0}, '')",
    "constant": "CAST({0} AS DOUBLE)",
    "nth_part": "SPLIT_PART({0}, {1}, {2})",
}
# A cast would show an instant in the session's zone. TO_JSON takes a zone, and any type.
_SPARK_IN_ZONE = (
    "IF(TYPEOF({0}) = 'timestamp', REPLACE(BTRIM(TO_JSON(ARRAY({0}), MAP('timeZone', {1}, "
    "'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')), '[]\"'), '.000000'), CAST({0} AS STRING))"
)
_SPARK: dict[str, Spelling] = {
    **_with_regex("({0} RLIKE {1})", "DOUBLE"),
    **_calendar("CAST(FIELD(DATE_FROM_UNIX_DATE(CAST({0} AS INT))) AS DOUBLE)"),
    "as_text": _SPARK_IN_ZONE.format("{0}", "'UTC'"),
    "in_zone": _SPARK_IN_ZONE,
    "is_text": "(TYPEOF({0}) = 'string')",
    "trim_start": "TRIM(LEADING {1} FROM {0})",
    "trim_end": "TRIM(TRAILING {1} FROM {0})",
    "trim_both": "BTRIM({0}, {1})",
    "flag": "CAST({0} AS INT)",
    # Spark interprets this function. It would run out of memory making Java code of the trees.
    "many_trees": "TRANSFORM_VALUES(MAP(0, 0), (_key, _value) ->\n{0})[0]",
    "remainder": "({0} % {1})",
    "nth_part": "SPLIT_PART({0}, {1}, {2})",
}
# Style 3 gives all of a float's digits, 2 all of money's, and 121 a date as 2024-01-31 10:30:00.
_TSQL_DIGITS = "CONVERT(NVARCHAR(4000), {0}, 3)"
_TSQL_IS_FLOAT = (
    f"{_TSQL_DIGITS} LIKE '%e[-+]%' AND {_TSQL_DIGITS} <> CONVERT(NVARCHAR(4000), {{0}}, 0)"
)
_TSQL_NUMBER = f"IIF({_TSQL_IS_FLOAT}, {_TSQL_DIGITS}, CONVERT(NVARCHAR(4000), {{0}}, 2))"
_TSQL: dict[str, Spelling] = {
    **_calendar("CAST(FIELD(DATEADD(DAY, CAST({0} AS INT), CAST('19700101' AS DATE))) AS FLOAT)"),
    "as_text": (
        f"IIF({_TSQL_IS_FLOAT}, FORMAT(TRY_CAST({_TSQL_DIGITS} AS FLOAT), 'R', 'en-US'), "
        "CONVERT(NVARCHAR(MAX), {0}, 121))"
    ),
    "number_as_text": _TSQL_NUMBER,
    # Compared with a number, the text is converted back, and its leading space is lost.
    "is_text": f"({{0}} <> N' ' + {_TSQL_NUMBER})",
    "exact": "({0} COLLATE Latin1_General_100_BIN2)",
    "comparable": "(({0} + NCHAR(1)) COLLATE Latin1_General_100_BIN2)",
    "fold": "LOWER(REPLACE({0}, N'İ', N'i̇'))",
    "n_characters": "(LEN({0} + N'.') - 1)",
    "from_code": "NCHAR({0})",
    "tidy": _tsql_tidy,
    "trim_both": "TRIM({1} FROM {0})",
    "fits": lambda quote, text, pattern: f"({text} LIKE {quote(_like(pattern))})",
    "parse_number": (
        "CASE WHEN {0} LIKE '%[0-9]%' AND {0} NOT LIKE '%[^-+.0-9eE]%' "
        "THEN TRY_CAST({0} AS FLOAT) END"
    ),
    "is_grouped": (
        "({0} LIKE '[1-9]%,%' AND {0} NOT LIKE '%.%[^0-9]%' AND {0} + '.' LIKE "
        "FORMAT(FLOOR(TRY_CAST(REPLACE({0}, ',', '') AS FLOAT)), 'N0', 'en-US') + '.%')"
    ),
    "as_double": "CAST({0} AS FLOAT)",
}

# By sqlglot's names. docs/sql.md lists the limits.
ENGINES = {
    "sqlite": Engine(
        "SQLite",
        _DEFAULTS | _SQLITE,
        most_bytes=10**9,
        most_columns=2000,
        deepest_case=13,  # the parser has a stack of 100 entries
        has_decimal_literals=False,
        materializes=True,
    ),
    "duckdb": Engine("DuckDB", _DEFAULTS | _DUCKDB, most_steps=300),
    "postgres": Engine(
        "PostgreSQL",
        _DEFAULTS | _POSTGRES,
        most_columns=1600,
        has_decimal_literals=False,
        # A limit that the planner cannot see also cuts its estimate of the cost to a tenth at each
        # step. That keeps it from compiling the query to machine code, which is very slow.
        step_limit="(SELECT CAST(NULL AS BIGINT))",
    ),
    "mysql": Engine(
        "MySQL",
        _DEFAULTS | _MYSQL,
        most_columns=1200,  # MariaDB fails to make much wider temporary tables
        most_steps=60,
        step_limit=str(2**63),
    ),
    "bigquery": Engine(
        "BigQuery",
        _DEFAULTS | _BIGQUERY,
        is_tested=False,
        most_bytes=1_024_000,
        has_decimal_literals=False,
        banned_in_names='!"$()*,./;?@[\\]^`{}~',
    ),
    "snowflake": Engine("Snowflake", _DEFAULTS | _SNOWFLAKE, is_tested=False),
    "spark": Engine("Spark", _DEFAULTS | _SPARK),
    "tsql": Engine(
        "SQL Server",
        _DEFAULTS | _TSQL,
        most_bytes=256 * _MEGABYTE,
        most_columns=300,  # a table's row has 8,060 bytes, of which a text can take 26
        deepest_case=10,
        # Half of its 65,535, since it repeats the operand of IN and of a simple CASE.
        most_operands=32_000,
        is_tested=False,
    ),
}
ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "sqlserver": "tsql", "mssql": "tsql"}
