"""Detects a file's encoding, and opens it as text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

import chardet

from treeport.errors import InputError
from treeport.table.formats.content import FileContent, UnreadableFile
from treeport.table.formats.unsupported import refusal
from treeport.table.rows.header import ReadRequest

_NOT_PLAIN = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]")


def encoding_of(content: FileContent, request: ReadRequest) -> str:
    if named := request.options.encoding:
        return named
    with content.open() as file:
        # Plain ASCII tells the detector nothing, so it is shown the first part that is not.
        blocks = iter(lambda: file.read(100_000) + file.readline(100_000), b"")
        first = next(blocks, b"")
        sample = next((block for block in chain([first], blocks) if not block.isascii()), first)
    # The detector would take a first column named ID3 or ARROW1 for the mark of a binary format.
    if not _NOT_PLAIN.search(sample.decode("utf-8", "replace")):
        return "utf-8-sig"
    detected = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if not detected["encoding"]:
        raise refusal(content.path, "a binary file of an unknown kind")
    return detected["encoding"]


@contextmanager
def as_text(content: FileContent, encoding: str) -> Iterator[IO[str]]:
    """Every kind of line end is read as a newline."""
    with content.open() as file:
        try:
            text = io.TextIOWrapper(file, encoding)
        except LookupError:
            raise InputError(
                f"`read.encoding` cannot be {encoding!r}. Try utf-8 or cp1252."
            ) from None
        try:
            yield text
        except UnicodeError as error:
            raise UnreadableFile(
                f"{content.path} is not text in one encoding ({error}). "
                "Save it as UTF-8, or name its encoding under `read.encoding`."
            ) from None
