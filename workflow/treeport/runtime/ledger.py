"""Records the files that runs wrote, so that only those are replaced, and only if unchanged.

Each file's hash is recorded twice. The record in the results folder says whose the file is,
wherever the folder goes. The one beside Snakemake's says which version Snakemake knows.
"""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from treeport.digests import digest, file_digest, read_json, write_json
from treeport.errors import InputError, listed

STATE = Path(".snakemake") / "treeport"
_UNKNOWN = ""  # the hash of a file that a run wrote, and of which no record is left


def private_folder(results: Path) -> Path:
    """For the lock, the records and unfinished files."""
    return results / "logs" / ".treeport"


def drafts_folder(results: Path) -> Path:
    return private_folder(results) / "drafts"


def compiling_mark(results: Path) -> Path:
    """It exists once any step of this run has had to compile kernels."""
    return drafts_folder(results) / "compiling"


def _listed(path: Path, key: str | None = None) -> dict[str, str]:
    try:
        return dict(read_json(path)[key] if key else read_json(path))
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _is_blank_log(path: Path) -> bool:
    """Snakemake leaves one for a job that was stopped before it wrote its own."""
    return path.suffix == ".log" and _is_plain_file(path) and not path.stat().st_size


class _Records:
    """Hashes by name, in one small file each, since jobs on many machines write at once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _entry(self, name: str) -> Path:
        return self.folder / f"{digest(name)[:24]}.json"

    def read(self) -> dict[str, str]:
        entries = map(_listed, sorted(self.folder.glob("*.json")))
        return {name: sha256 for entry in entries for name, sha256 in entry.items()}

    def add(self, name: str, sha256: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self._entry(name).with_suffix(f".{os.getpid()}")
        write_json(draft, {name: sha256})
        draft.replace(self._entry(name))

    def forget(self, name: str) -> None:
        self._entry(name).unlink(missing_ok=True)


class Ledger:
    def __init__(self, results: Path) -> None:
        self.results, self.manifest = results, results / "manifest.json"
        self._owned = _Records(private_folder(results) / "written")
        self._current = _Records(STATE / digest(os.path.normpath(results))[:16])

    def name_of(self, path: str | Path) -> str:
        return Path(path).relative_to(self.results).as_posix()

    def rebuild_marker(self) -> Path:
        """An empty input of the first rule, kept in .snakemake/.

        If that folder is lost, Snakemake cannot tell which settings the results were made with.
        The marker is then made anew, and being newer than the results, has them all rebuilt.
        """
        mark = self._current.folder / "born"
        if not mark.exists():
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
        return mark

    def _in_manifest(self, places: Iterable[Path] = ()) -> dict[str, str]:
        """What the manifest tells. It has no hash of itself or of the working files."""
        root = self.results.resolve()
        recorded = {
            name: sha256
            for name, sha256 in _listed(self.manifest, "artifacts").items()
            if root in (root / name).resolve().parents
            and ".." not in Path(name).parts
            and not Path(name).is_absolute()
        }
        if "metrics.json" not in recorded:
            return {}
        working = [name for name in map(self.name_of, places) if name.startswith(".work/")]
        unlisted = [self.manifest.name, *([] if self._owned.folder.exists() else working)]
        return dict.fromkeys(unlisted, _UNKNOWN) | recorded

    def in_the_way(self, places: list[Path]) -> list[Path]:
        """What someone else has put at these places, or where their folders must be."""
        taken = [path for path in places if os.path.lexists(path) and not _is_blank_log(path)]
        written = self._in_manifest(taken) | self._owned.read() | self._current.read()
        folders = sorted({folder for path in places for folder in path.parents})
        return [
            *(folder for folder in folders if os.path.lexists(folder) and not folder.is_dir()),
            *(
                path
                for path in taken
                if self.name_of(path) not in written or not _is_plain_file(path)
            ),
        ]

    def refuse_foreign_files(self, places: list[Path], inputs: list[Path]) -> None:
        for path in places:
            if Path(os.path.realpath(path)) in inputs:
                raise InputError(
                    f"{path} is an input, and would be overwritten. "
                    "Set `results` to another folder."
                )
        if foreign := self.in_the_way(places):
            more = f" So would {listed(map(str, foreign[1:]))}." if foreign[1:] else ""
            raise InputError(
                f"{foreign[0]} is not from treeport, and would be overwritten.{more} "
                "Move what is in the way, or set `results` to another folder."
            )

    def take_over(self, places: list[Path], inputs: list[Path]) -> None:
        """Leave only unchanged files of ours, since Snakemake deletes a job's files unasked."""
        recorded = self._in_manifest(path for path in places if path.exists())
        owned, current = self._owned.read(), self._current.read()
        for name, expected in (recorded | owned | current).items():
            path = self.results / name
            if not _is_plain_file(path) or _is_blank_log(path):
                continue
            found = file_digest(path)
            if path.resolve() in inputs:
                self._forget(name)
            elif found not in (recorded.get(name), owned.get(name), current.get(name)):
                self._set_aside(path, quietly=expected == _UNKNOWN)
            elif current and found != current.get(name):
                path.unlink()  # from another run, such as a backup that was put back
            elif found != owned.get(name):
                self._owned.add(name, found)

    def _set_aside(self, path: Path, quietly: bool = False) -> None:
        """Move a file into the logs, where it is kept and passes for no result."""
        folders = (self.results / "logs" / "altered" / str(number) for number in count(1))
        folder = next(one for one in folders if not os.path.lexists(one / self.name_of(path)))
        aside = folder / self.name_of(path)
        aside.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, aside)
        if not quietly:
            print(f"{path} was changed after it was written, and is now {aside}.", file=sys.stderr)

    def put(self, draft: Path, path: Path) -> None:
        """Move a finished file to its place, which Snakemake cleared when the job began."""
        if os.path.lexists(path):
            self._set_aside(path)
        sha256 = file_digest(draft)
        for records in (self._owned, self._current):
            records.add(self.name_of(path), sha256)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, path)  # a linked folder may be on another disk

    def _forget(self, name: str) -> None:
        for records in (self._owned, self._current):
            records.forget(name)

    def leftovers(self, wanted: Iterable[str | Path]) -> list[Path]:
        """The results that we wrote and that are not among these."""
        names = self._owned.read().keys() - set(map(self.name_of, wanted))
        return [self.results / name for name in sorted(names) if not name.startswith("logs/")]

    def remove(self, paths: list[Path]) -> None:
        """Delete those that are as we wrote them. The others are the user's from now on."""
        owned = self._owned.read()
        for path in paths:
            if _is_plain_file(path) and file_digest(path) == owned.get(self.name_of(path)):
                path.unlink()
            with contextlib.suppress(OSError):  # a folder that still holds anything stays
                path.parent.rmdir()
            self._forget(self.name_of(path))
