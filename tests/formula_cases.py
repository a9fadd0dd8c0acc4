"""A table, and formulas on it that between them use every operation."""

import numpy as np
import pandas as pd
import pyarrow as pa

from treeport.cleaning.formulas import dates
from treeport.cleaning.formulas.inputs import Input
from treeport.table.columns.column import Column

N_ROWS = 300
RNG = np.random.default_rng(0)


def drawn(values, kind):
    return pa.array(
        RNG.choice(np.array(values, object), N_ROWS), kind, mask=RNG.random(N_ROWS) < 0.1
    )


NUMBERS = [0, 1, -1, 2, 2.5, -2.5, 3.5, 0.125, 2.675, 1.005, -7, 8, 1000, 1234.5678, 0.3]
TEXTS = ["Braund, Mr. Owen", "a,b,,c", "größer", "été à Köln", "x", "50%_*[?]", "it's", "a", "12"]
TEXTS += [
    "-1.5e2",
    "2-5",
    "2024-02-29",
    "2023-02-29",
    "2024-01-31 10:30:05",
    "日本語,a",
    "aaa",
    ".5",
]
DAYS = pd.to_datetime(["1969-12-31", "2021-01-03", "2020-12-31", "2024-02-29", "2018-12-31"])
DAYS = [*DAYS, *(pd.Timestamp("1950") + pd.to_timedelta(RNG.integers(0, 30_000, 20), "D"))]
MOMENTS = [day + pd.Timedelta(seconds=RNG.integers(86_400)) for day in DAYS]
TABLE = {
    "x": drawn(NUMBERS, pa.float64()),
    "y": drawn(NUMBERS, pa.float64()),
    "i": drawn(range(-9, 10), pa.int64()),
    "j": drawn(range(-4, 14), pa.int64()),
    "s": drawn(TEXTS, pa.large_string()),
    "t": drawn(["a", "ö", ",", "x", "er", "größer"], pa.large_string()),
    "d": drawn(DAYS, pa.timestamp("s")).cast(pa.date32()),
    "e": drawn(DAYS, pa.timestamp("s")).cast(pa.date32()),
    "m": drawn(MOMENTS, pa.timestamp("s")),
    "n": drawn(MOMENTS, pa.timestamp("s")),
}
INPUTS = (
    *(Input(Column(name, "number"), "number") for name in "xyij"),
    *(Input(Column(name, "category"), "text") for name in "st"),
    *(Input(Column(name, "date"), "date") for name in "demn"),
)

AS_IN_DUCKDB = r"""
x + y * 2 - -i; -x ^ 2; mod(x, 2); i / 2; 7 / 2 + i; (x > 0)::int / 2; length(s) / 2
abs(x) + sign(y); round(x); round(x, -1); floor(x) + ceil(y) + trunc(x); pow(2, i)
exp(i); sin(x) + cos(y) + tan(x); atan(x) + atan2(x, y); degrees(x) + radians(y) * pi()
x = y; x <> y; x < y OR i >= j; x <= y AND NOT i > j; x IS NULL; s IS NOT NULL; d < e; s < t
x IS DISTINCT FROM y; s IS NOT DISTINCT FROM t; (x > 0) IS TRUE; (x > 0) IS NOT FALSE; i AND j
i IN (1, 2, -3); i NOT IN (1, NULL); i IN (j, 2); s IN ('x', 'a'); s IN (t, 'x'); x = '2.5'
x BETWEEN 0 AND y; x NOT BETWEEN -1 AND 1; d BETWEEN '2000-01-01' AND DATE '2021-01-03'
s LIKE 'a%'; s LIKE 'b%'; s NOT LIKE '_'; s ILIKE '%ÖSSER'; s ILIKE '%KÖL_'; s LIKE '%*[?]'
s LIKE '%!%!_%' ESCAPE '!'; s NOT ILIKE '%mr.%'; s LIKE '%''%'; s LIKE '%\'
CASE WHEN x > 1 THEN 'big' WHEN x > 0 THEN s END; CASE i WHEN 1 THEN x WHEN j THEN y ELSE 0 END
if(x > y, d, e); coalesce(x, y, 0); ifnull(s, 'none'); nullif(i, j); nullif(s, 'x'); coalesce(x)
least(x, y, 1); greatest(x, NULL, i); least(s, t); greatest(d, e); coalesce(d, '2000-01-01')
greatest(x > 0, y > 0); coalesce(x > 0, false); x + NULL; NULL
CAST(x AS INTEGER); x::DECIMAL(9, 0); CAST(i AS TEXT) || 'x'; CAST(x AS BOOLEAN); CAST(m AS DATE)
TRY_CAST(s AS DOUBLE); TRY_CAST(s AS TIMESTAMP); TRY_CAST(s AS INTEGER); d || '!'; m || '!'
(x > 0) || '!'; date(m); TRY_CAST(if(x > 0, 'yes', s) AS BOOLEAN)
lower(upper(t)); upper(s); lower('ÉÀ' || s); trim(' ' || s) || '|'; trim(s, 'ax'); rtrim(s, 'ar')
ltrim(s, 'g'); trim(LEADING 'a' FROM s); len(t); substr(s, i) || '|'; substr(s, i, j) || '|'
substring(s FROM 2 FOR 3); left(s, i) || '|'; right(s, i) || '|'; replace(s, 'a', '{0}')
replace(s, '', 'b'); concat(s, '-', i, NULL); s || t; instr(s, t); position(',' IN s)
strpos(s, ''); contains(s, t); starts_with(s, t); ends_with(s, t); ends_with(s, '')
split_part(s, ',', 1); split_part(s, ',', 3) || '|'; split_part(s, ', ', 2)
split_part(s, ',', -1); split_part(s, ',', -3) || '|'; split_part(s, 'aa', 2) || '|'
regexp_extract(s, ', ([^.]+)\.', 1) || '|'; regexp_extract(s, '\d+|ö'); regexp_matches(s, '^a|n$')
regexp_extract(s, '(M)|(b)', 2, 'i'); regexp_matches(s, 'MR', 'i'); regexp_replace(s, 'a*', '-')
regexp_replace(s, '\b(\w)(\w)', '\2\1\0'); regexp_replace(s, '^a|\b|z*', '-', 'g')
year(d); quarter(m); month(d); day(m); week(d); week(m); dayofweek(d); isodow(m); dayofyear(d)
hour(m); minute(m); second(m); epoch(m); extract(dow FROM d); date_part('years', m); d - e
d + j::int; j::int + d; d - 30; d - DATE '2000-01-01'; m + INTERVAL 36 HOUR; m - INTERVAL '2 weeks'
make_date(2000 + i, 2, 28); datediff('day', '1999-12-31'::date, d)
"""
CASES = {one.strip(): one for line in AS_IN_DUCKDB.strip().splitlines() for one in line.split(";")}
for unit in dates.BY_UNIT["date_diff"]:
    CASES |= {one: one for one in (f"date_diff('{unit}', m, n)", f"date_trunc('{unit}', m)")}
# DuckDB raises an error, or gives infinity or NaN, where a formula gives NULL.
CASES |= {
    one: f"CASE WHEN isfinite(try({one})) THEN try({one}) END"
    for one in (
        "i // j",
        "i % j",
        "x / y",
        "x % y",
        "power(x, i)",
        "power(i, x / 1000)",
        "sqrt(x)",
        "ln(x)",
        "log(x)",
        "floor(log10(x))",
        "log2(x)",
        "asin(x)",
        "acos(x)",
        "make_date(2023, j, i + 25)",
    )
}
CASES |= {
    "m - n": "(epoch(m) - epoch(n)) / 86400",
    "d - '2000-01-01'": "d - DATE '2000-01-01'",
    "(x > 0) + (y > 0)": "(x > 0)::int + (y > 0)::int",
    "x || '|'": r"regexp_replace(x::text, '\.0$', '') || '|'",
    "(x + 0) || '|'": r"regexp_replace(x::text, '\.0$', '') || '|'",
    "to_timestamp(i * 1e8)": "make_timestamp(i * 100000000000000)",
    "round(x, 2)": "round(x * 100) / 100",
    "log(y, x)": "CASE WHEN x > 0 AND y > 0 AND y <> 1 THEN log(y, x) END",
    "d + 1e12": "NULL",
    "coalesce(i, 'none')": "coalesce(i::text, 'none')",
    "1 + " * 140 + "x": "x + 140",
    "nullif(" * 15 + "i" + ", 1)" * 15: "nullif(i, 1)",
    "right(upper(" * 9 + "s" + "), 5)" * 9: "right(upper(s), 5)",
}
