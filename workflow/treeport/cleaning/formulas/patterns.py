"""LIKE and regular expressions. Arrow matches them with RE2, which never backtracks."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.formulas.terms import ARROW, BOOLEAN, TEXT, FormulaError, Operation
from treeport.cleaning.sql_text import fits, one_of

_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_LAST_GROUP = 7  # RE2 can name nine, and two are used here
_MOST_STEPS = 2000  # of a pattern with its counted repeats written out, roughly


def _checked(pattern: str, options: str, allowed: str = "cis") -> str:
    """The pattern with its options, fit to be a part of a longer one."""
    if not set(options) <= set(allowed):
        raise FormulaError(f"the options can be {', '.join(allowed)}, but not {options!r}.")
    if {"B", "C"} & set(_ESCAPED.findall(pattern)):
        raise FormulaError(r"\B and \C can cut a character in two, so a pattern cannot have them.")
    repeats = re.findall(r"(\))?\{(?:\d*,)?(\d{1,9}),?\}", pattern)
    if sum(int(count) * (len(pattern) if group else 1) for group, count in repeats) > _MOST_STEPS:
        raise FormulaError("the pattern has too many counted repeats. Use + or * in their place.")
    pc.match_substring_regex(pa.array([""]), pattern)  # brackets must pair up within it
    return f"(?{''.join(flag for flag in 'is' if flag in options)}:{pattern})"


def _group(number: int) -> str:
    """How a replacement names a group of a pattern that `_first` has wrapped."""
    if not 0 <= number <= _LAST_GROUP:
        raise FormulaError(f"the group must be from 0 to {_LAST_GROUP}.")
    return f"\\{number + 2}"


def _first(pattern: str) -> str:
    """Matches once: the text before the first match, and that match."""
    return rf"\A((?s:.*?))({pattern})"


def _rewritten(text: pa.Array, pattern: str, replacement: str) -> pa.Array:
    try:
        return pc.replace_substring_regex(text, pattern, replacement)
    except pa.ArrowInvalid:
        raise FormulaError("it names a group that the pattern lacks, or has a stray \\.") from None


def _matches(text: pa.Array, pattern: str, options: str) -> pa.Array:
    return pc.match_substring_regex(text, _checked(pattern, options))


def _extract(text: pa.Array, pattern: str, group: int, options: str) -> pa.Array:
    extracted = _rewritten(text, f"{_first(_checked(pattern, options))}(?s:.*)", _group(group))
    return pc.if_else(_matches(text, pattern, options), extracted, pa.scalar("", ARROW[TEXT]))


def _replace(text: pa.Array, pattern: str, new: str, options: str) -> pa.Array:
    pattern = _checked(pattern, options, "cisg")
    if "g" in options:
        return _rewritten(text, pattern, new)
    new = _ESCAPED.sub(lambda ref: _group(int(ref[1])) if ref[1] in "0123456789" else ref[0], new)
    return _rewritten(text, _first(pattern), rf"\1{new}")


def _replaced_size(size: float, pattern: str, new: str, options: str) -> float:
    n_matches = size + 1 if "g" in options else 1
    return size * max(1, new.count("\\")) + n_matches * len(new)


def _like_pattern(
    pattern: str, escape: str, any_case: bool, wild: dict[str, str], listed: Callable[[str], str]
) -> str:
    """A LIKE pattern in another notation, given its wildcards and how it lists characters."""
    if len(escape) > 1:
        raise FormulaError("ESCAPE takes one character.")
    parts, characters = [], iter(pattern)
    for character in characters:
        if character in wild and character != escape:
            parts.append(wild[character])
            continue
        literal = next(characters, "") if character == escape else character
        if not literal:
            raise FormulaError("the pattern ends in its ESCAPE character.")
        cases = {literal, literal.lower(), literal.upper()} if any_case else {literal}
        parts.append(listed("".join(sorted(case for case in cases if len(case) == 1))))
    return "".join(parts)


def _regex_class(characters: str) -> str:
    return "[" + "".join(rf"\x{{{ord(character):x}}}" for character in characters) + "]"


def like(any_case: bool) -> Operation:
    def compute(text: pa.Array, pattern: str, escape: str) -> pa.Array:
        regex = _like_pattern(pattern, escape, any_case, {"%": ".*", "_": "."}, _regex_class)
        return pc.match_substring_regex(text, rf"(?s)\A{regex}\z")

    def sql(text: str, pattern: str, escape: str) -> str:
        """Engines disagree about letter case in LIKE."""
        glob = _like_pattern(pattern, escape, any_case, {"%": "*", "_": "?"}, one_of)
        return f"flag({fits(text, glob)})"

    return Operation((TEXT,), BOOLEAN, compute, sql, (str, str), ("",))


_MATCHES_SQL = "flag(regex_matches({0}, {1}, {2}))"
_EXTRACT_SQL = "regex_extract({0}, {1}, {2}, {3})"
_REPLACE_SQL = "regex_replace({0}, {1}, {2}, {3})"
FUNCTIONS: dict[str, list[Operation]] = {
    "regexp_matches": [Operation((TEXT,), BOOLEAN, _matches, _MATCHES_SQL, (str, str), ("",))],
    "regexp_extract": [Operation((TEXT,), TEXT, _extract, _EXTRACT_SQL, (str, int, str), (0, ""))],
    "regexp_replace": [
        Operation((TEXT,), TEXT, _replace, _REPLACE_SQL, (str, str, str), ("",), _replaced_size)
    ],
}
