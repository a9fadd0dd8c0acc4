"""Errors that the user can put right, and the words that help them to."""

import errno
import sys
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, column or key and says what to do.

    It is a `ValueError`.

    Examples
    --------
    >>> import treeport
    >>> try:
    ...     treeport.TreeClassifier(max_depth=0).fit([[1], [2]], ["a", "b"])
    ... except treeport.InputError as error:
    ...     print(error)
    `max_depth` cannot be 0: it must be a whole number, at least 1, or empty.
    """


class TooFewRows(InputError):
    """Rows cannot be held out as asked. Inside a fold, that only makes the fold undefined."""


def listed(items: Iterable[object], most: int = 12) -> str:
    names = [repr(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def suggestion(word: object, choices: Iterable[object]) -> str:
    """The nearest of the choices as a question or, if none is near, the choices themselves."""
    by_lower_case = {str(choice).casefold(): choice for choice in choices}
    near = get_close_matches(str(word).casefold(), by_lower_case, n=1)
    if near:
        return f"Did you mean {by_lower_case[near[0]]!r}?"
    return f"Choose from {listed(by_lower_case.values())}." if by_lower_case else ""


def system_failure(error: OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "Memory ran out. Use fewer rows, fewer trees or fewer jobs at once (-j1)."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "The disk is full. Free some space, then run the same command again."
    name = error.filename2 or error.filename or "A file"  # a draft's place, and not the draft
    may_be_open = sys.platform == "win32" and isinstance(error, PermissionError)
    hint = " If it is open in another program, such as Excel, close it." if may_be_open else ""
    return f"{name} cannot be used: {error.strerror or error}.{hint}"
