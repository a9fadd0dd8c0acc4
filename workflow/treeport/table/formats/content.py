"""A file's bytes, and the errors that reading them can raise."""

import io
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from treeport.errors import InputError


class UnreadableFile(InputError):
    """A file that cannot be opened as a table at all."""


class FileContent(NamedTuple):
    """A table's bytes, which may lie inside a gzip or zip file."""

    path: Path
    open: Callable[[], IO[bytes]]
    size: int  # of a packed file, by what that claims
    is_packed: bool = False

    def count_lines(self, most: float = math.inf) -> int:
        """Counting stops once there are more than `most`."""
        n_lines = 0
        with self.open() as file:
            while n_lines <= most and (block := file.read(2**20)):
                n_lines += block.count(b"\n") or block.count(b"\r")
        return n_lines

    def seekable(self) -> IO[bytes]:
        """For readers that jump about, which is slow inside a packed file."""
        if not self.is_packed:
            return self.open()
        with self.open() as file:
            return io.BytesIO(file.read())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns a failure to read or unpack the bytes into an error for the user."""
    try:
        yield
    except (OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[None]:
    """Damage makes a reader of a binary format raise anything. Rust's panic is no Exception."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
        raise
    except BaseException as error:
        cause = " ".join(str(error).split())
        raise UnreadableFile(
            f"{path} cannot be read: it is damaged, or is not {kind} ({cause!r}). "
            "Save or copy it again."
        ) from None
