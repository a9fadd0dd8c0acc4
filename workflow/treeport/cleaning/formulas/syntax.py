"""Parses a formula with sqlglot, as DuckDB's SQL. Functions stay bare names, to be looked up."""

from functools import lru_cache
from typing import ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokens import Token, TokenType

from treeport.cleaning.formulas.terms import FormulaError

_MOST_BRACKETS = 20
_MOST_LEVELS = 150  # a sum of so many columns has that depth
_NODES_PER_CHARACTER = 20  # sqlglot backtracks, which for some nestings would take for ever
_WITH_KEYWORDS = ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")
_DISGUISE = "\U0010ffff"  # no character, so no text has it
_DEPTHS = {TokenType.L_PAREN: 1, TokenType.CASE: 1, TokenType.R_PAREN: -1, TokenType.END: -1}
_TOO_DEEP = "it is nested too deeply. Make a part of it a formula of its own."
ROW_WISE = "A formula sees one row at a time, so it has no subquery, aggregate or window."


class _Dialect(DuckDB):
    class Tokenizer(DuckDB.Tokenizer):
        IDENTIFIERS: ClassVar = ['"', "`"]
        COMMANDS: ClassVar = set()


def _tokens(text: str) -> list[Token]:
    try:
        tokens = _Dialect().tokenize(text)
    except TokenError:
        raise FormulaError("a quote or a comment is not closed.") from None
    if not tokens:
        raise FormulaError("it is empty.")
    depth = 0
    for token in tokens:
        depth += _DEPTHS.get(token.token_type, 0)
        if depth > _MOST_BRACKETS:
            raise FormulaError(_TOO_DEEP, token.start)
        if token.token_type in (TokenType.SELECT, TokenType.SEMICOLON):
            raise FormulaError(f"{token.text!r} has no place here. {ROW_WISE}", token.start)
    return tokens


def _disguise(tokens: list[Token]) -> None:
    """Changes the names that sqlglot would rewrite, as its compiled parser takes no subclass."""
    parser = DuckDB.parser_class
    rewritten = {*parser.FUNCTIONS, *parser.FUNCTION_PARSERS}
    rewritten -= {*_WITH_KEYWORDS, *parser.NO_PAREN_FUNCTION_PARSERS}
    words = [token.text.upper() for token in tokens]
    for position, token in enumerate(tokens):
        if words[position + 1 : position + 2] == ["("]:
            is_special = words[position] in rewritten
        else:  # a field such as DOW, or a column that would pass for an IF statement
            is_field = words[position - 2 : position] == ["EXTRACT", "("]
            is_special = is_field or (position, words[position]) == (0, "IF")
        if is_special:
            token.text += _DISGUISE


def _unreadable(error: ParseError, text: str) -> FormulaError:
    details = error.errors[0] if error.errors else {}
    cause = details.get("description", "")
    if cause.startswith("Maximum number of AST nodes"):
        return FormulaError(_TOO_DEEP)
    advice = 'Put text in single quotes, and a name with spaces, or that SQL uses, in "double".'
    if cause.startswith(("Expecting ", "Expected END")):
        advice = f"{cause.replace('Expecting', 'Expected')}."
    elif cause.startswith("Required keyword"):
        advice = "A value is missing."
    position = len(details.get("start_context", "")) if details else None
    return FormulaError(f"this cannot be read as SQL. {advice}", position)


@lru_cache(maxsize=256)
def parse(text: str) -> exp.Expr:
    """The tree is shared, so copy it before changing it."""
    tokens = _tokens(text)
    _disguise(tokens)
    parser = DuckDB().parser(
        error_message_context=len(text), max_nodes=_NODES_PER_CHARACTER * (len(text) + 10)
    )
    try:
        tree = parser.parse_into(exp.Condition, tokens, text)[0]
    except ParseError as error:
        raise _unreadable(error, text) from None
    except TypeError:  # how the compiled parser finds that some values are missing
        raise FormulaError("this cannot be read as SQL. A value is missing.") from None
    except RecursionError:
        raise FormulaError(_TOO_DEEP) from None
    assert tree
    level = [tree]
    for _ in range(_MOST_LEVELS):
        level = [child for node in level for child in node.iter_expressions()]
    if level:
        raise FormulaError(_TOO_DEEP)
    for node in tree.walk():
        if isinstance(node.this, str):
            node.set("this", node.this.removesuffix(_DISGUISE))
    return tree


def position_of(node: exp.Expr) -> int | None:
    """Its first character. sqlglot records that for names, functions and constants alone."""
    return min((part.meta["start"] for part in node.walk() if "start" in part.meta), default=None)
