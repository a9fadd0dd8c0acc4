"""numba's cache of machine code, with checksums, so that a damaged file is compiled again."""

import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_DIGEST_BYTES = hashlib.sha256().digest_size


class _CheckedFiles(IndexDataCacheFile):
    """Nothing is unpickled unchecked: garbled machine code would load, and then crash or lie."""

    def _write(self, path: str, content: object) -> None:
        pickled = self._dump(content)
        with self._open_for_write(path) as file:
            file.write(self._digest(pickled) + pickled)

    def _read(self, path: str) -> Any:
        """None if the file is absent, damaged or out of date."""
        try:
            stored = Path(path).read_bytes()
        except OSError:
            return None
        digest, pickled = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        return pickle.loads(pickled) if digest == self._digest(pickled) else None

    def _digest(self, pickled: bytes) -> bytes:
        return hashlib.sha256(repr((self._version, self._source_stamp)).encode() + pickled).digest()

    def _save_index(self, overloads: object) -> None:
        self._write(self._index_path, overloads)

    def _load_index(self) -> Any:
        return self._read(self._index_path) or {}

    def _save_data(self, name: str, data: object) -> None:
        self._write(self._data_path(name), data)

    def _load_data(self, name: str) -> Any:
        return self._read(self._data_path(name))


class CheckedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)
