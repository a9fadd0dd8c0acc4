"""News of the steps. In a terminal each takes the place of the last, so none buries the result."""

import shutil
import sys


def show(news: str) -> None:
    if not sys.stderr.isatty():
        sys.stderr.write(f"  {news}\n")
        return
    width = shutil.get_terminal_size().columns - 1
    sys.stderr.write(f"  {news}"[:width].ljust(width) + "\r")
    sys.stderr.flush()


def clear() -> None:
    if sys.stderr.isatty():
        show("")
