"""The tables that a run reads. A user's rule may make one, so each is read only when needed."""

from functools import cache
from pathlib import Path

from treeport.config import Config
from treeport.digests import table_digest
from treeport.paths import table_files
from treeport.runtime.ledger import private_folder

_PACKED = (".gz", ".zip", ".parquet", ".feather", ".arrow", ".xlsx", ".ods", ".zsav")


@cache
def _digest_of_version(path: Path, *version: object) -> str:
    return table_digest(path)


class Tables:
    def __init__(self, config: Config) -> None:
        self.paths = {key: Path(path) for key, path in config.tables.items()}
        self._notes = private_folder(Path(config.results))
        self._pinned: dict[str, str] = {}

    def digest(self, key: str) -> str:
        """A table that is gone, such as a temp() file, counts as the one that was last read."""
        path = self.paths[key]
        if key in self._pinned or not path.exists():
            return self._last_read(key)
        statuses = {file: file.stat() for file in table_files(path)}
        version = [  # on Windows, st_ctime is when the file was created
            (file, status.st_ctime_ns, status.st_mtime_ns, status.st_size)
            for file, status in statuses.items()
        ]
        return _digest_of_version(path, *version)

    def pin(self, key: str) -> None:
        """From now on the run knows this version of the table, and steps refuse any other."""
        self._pinned[key] = self.digest(key)

    def note_reading(self, key: str) -> str:
        """The hash that the table must have for a step that is about to read it."""
        self.pin(key)
        (self._notes / f"{key}.sha256").write_text(self._pinned[key])
        return self._pinned[key]

    def _last_read(self, key: str) -> str:
        note = self._notes / f"{key}.sha256"
        return self._pinned.get(key) or (note.read_text() if note.exists() else "")

    def as_read(self) -> dict[str, dict[str, str]]:
        """For the manifest."""
        return {
            key: {"name": path.name, "sha256": self._last_read(key) or self.digest(key)}
            for key, path in self.paths.items()
        }

    @property
    def megabytes(self) -> float:
        """The size of the training table. Compressed formats hold several times theirs."""
        data = self.paths["data"]
        is_packed = data.is_dir() or data.suffix.lower() in _PACKED
        size = sum(file.stat().st_size for file in table_files(data) if file.is_file())
        return size * (5 if is_packed else 1) / 1e6
