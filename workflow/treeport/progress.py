"""How far the work in hand has come, and a line on the terminal that says so.

Long loops say which portion of their work they are in. Portions nest, and they cost next to
nothing unless a caller on the same thread is `listening`.
"""

import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, TextIO, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

Item = TypeVar("Item")
ALWAYS = "TREEPORT_PROGRESS"  # if this variable is 1, progress goes to a pipe too
QUIET_SECONDS = 2.0


class _Portion(NamedTuple):
    tell: Callable[[float], None]
    start: float
    width: float


class _InHand(threading.local):
    portion: _Portion | None = None


_in_hand = _InHand()


@contextmanager
def _within(own: _Portion) -> Iterator[None]:
    outer, _in_hand.portion = _in_hand.portion, own
    try:
        yield
    finally:
        if _in_hand.portion is own:  # a loop that was abandoned may be closed much later
            _in_hand.portion = outer


@contextmanager
def listening(listener: Callable[[float], None]) -> Iterator[None]:
    """The listener gets the proportion that is done, whenever it has grown."""
    done, outer = 0.0, _in_hand.portion

    def tell(proportion: float) -> None:
        nonlocal done
        if proportion > done:
            listener(done := proportion)

    _in_hand.portion = _Portion(tell, 0.0, 1.0)
    try:
        yield
    finally:
        _in_hand.portion = outer


@contextmanager
def portion(start: float, stop: float) -> Iterator[None]:
    """This block takes the work in hand from one proportion to another."""
    if (whole := _in_hand.portion) is None:
        yield
        return
    own = _Portion(whole.tell, whole.start + start * whole.width, (stop - start) * whole.width)
    with _within(own):
        yield
    own.tell(own.start + own.width)


def counted(items: Iterable[Item], n_items: int) -> Iterator[Item]:
    """Each item is an equal portion, both while it is made and while it is used."""

    def in_portions(rest: Iterator[Item]) -> Iterator[Item]:
        for index in range(n_items):
            with portion(index / n_items, (index + 1) / n_items):
                yield next(rest)
        yield from rest

    return iter(items) if _in_hand.portion is None else in_portions(iter(items))


def is_wanted(stream: TextIO | None = None) -> bool:
    """On standard error, unless another stream is given."""
    return (stream or sys.stderr).isatty() or os.environ.get(ALWAYS) == "1"


def show(result: object) -> None:
    """Print what may hold any letter. On Windows, a pipe or a file takes only the locale's."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(str(result).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say(news: str) -> None:
    """Write a line that stays, over any line of progress."""
    print(f"\r{news:79}" if sys.stderr.isatty() else news, file=sys.stderr)


class _Log:
    """For a pipe, where one line cannot take the place of another."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.lstrip("\r").rstrip(), file=sys.stderr, flush=True)


def new_line(form: str) -> "tqdm":
    """It counts from 0 to 1, appears after a few seconds, and is wiped when it is closed."""
    from tqdm import tqdm

    is_terminal, size = sys.stderr.isatty(), shutil.get_terminal_size()
    return tqdm(
        file=sys.stderr if is_terminal else _Log(),
        mininterval=0.1 if is_terminal else QUIET_SECONDS,
        total=1.0,
        bar_format=f"  {form}",
        delay=QUIET_SECONDS,
        leave=False,
        miniters=0,
        smoothing=0.05,
        ncols=size.columns - 1,
        nrows=size.lines,
    )


@contextmanager
def shown(doing: str) -> Iterator[None]:
    """Show the progress of this block, with the time left."""
    if not is_wanted():
        yield
        return
    form = doing + " {percentage:3.0f}% |{bar:20}| {remaining} left"
    with new_line(form) as line, listening(lambda done: line.update(done - line.n)):
        yield
