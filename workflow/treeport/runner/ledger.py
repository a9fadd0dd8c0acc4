"""A record of the files that runs have written, so that only those are trusted or removed.

It lies beside Snakemake's own records and is lost with them. The manifest then still says which
files are ours, but nothing vouches for them, and they are made again.
"""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from treeport.digests import digest, file_digest, read_json, write_json

STATE = Path(".snakemake") / "treeport"


def _listed(path: Path, key: str | None = None) -> dict[str, str]:
    try:
        return dict(read_json(path)[key] if key else read_json(path))
    except (OSError, ValueError, LookupError, TypeError):
        return {}


class Ledger:
    def __init__(self, results: Path) -> None:
        self.results = results
        self._folder = STATE / digest(os.path.normpath(results))[:16]

    def name_of(self, path: str | Path) -> str:
        return Path(path).relative_to(self.results).as_posix()

    def birth_mark(self) -> Path:
        """An empty file as old as this ledger."""
        mark = self._folder / "born"
        if not mark.exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            mark.touch()
        return mark

    def record(self, name: str, sha256: str) -> None:
        """One small file for each entry, since jobs on many machines write at once."""
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = self._entry(name).with_suffix(f".{os.getpid()}")
        write_json(draft, {name: sha256})
        draft.replace(self._entry(name))

    def _entry(self, name: str) -> Path:
        return self._folder / f"{digest(name)[:24]}.json"

    def written(self) -> dict[str, str]:
        return {
            name: sha
            for path in sorted(self._folder.glob("*.json"))
            for name, sha in _listed(path).items()
        }

    def listed_in_manifest(self) -> dict[str, str]:
        return _listed(self.results / "manifest.json", "artifacts")

    def adopt_manifest(self) -> None:
        known, root = self.written(), self.results.resolve()
        for name, sha256 in self.listed_in_manifest().items():
            inside = root in (root / name).resolve().parents and ".." not in Path(name).parts
            if name not in known and inside and not Path(name).is_absolute():
                self.record(name, sha256)

    def set_aside_altered(self) -> list[str]:
        """Move files that someone else has changed into the logs, where they pass for nothing."""
        altered = []
        for name, sha256 in self.written().items():
            path = self.results / name
            if path.is_file() and (found := file_digest(path)) != sha256:
                aside = self.results / "logs" / "altered" / found[:8] / name
                aside.parent.mkdir(parents=True, exist_ok=True)
                path.replace(aside)
                altered.append(f"{path} was changed after it was written, and is now {aside}.")
        return altered

    def sweep(self, current: Iterable[Path]) -> None:
        """Delete what we wrote and the config no longer asks for."""
        wanted = set(map(self.name_of, current))
        hidden = (self.results / ".work" / "models").glob("*/*")
        stale = dict.fromkeys(map(self.name_of, hidden), "") | self.written()
        for name in stale.keys() - wanted:
            path = self.results / name
            if path.is_file() and (name.startswith(".work/") or file_digest(path) == stale[name]):
                path.unlink()
            with contextlib.suppress(OSError):  # a folder that still holds anything stays
                path.parent.rmdir()
            self._entry(name).unlink(missing_ok=True)
