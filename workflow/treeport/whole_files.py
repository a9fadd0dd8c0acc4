"""Writes a file whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def written_whole(output: Path) -> Iterator[Path]:
    """Where to write, so that a failure leaves the output as it was."""
    if output.exists() and not output.is_file():  # a device or a pipe cannot be replaced
        yield output
        return
    output = output.resolve()  # a link stays a link
    with TemporaryDirectory(prefix=".treeport-", dir=output.parent) as folder:
        draft = Path(folder, output.name)
        yield draft
        if output.exists():  # a private file stays private
            shutil.copymode(output, draft)
        draft.replace(output)
