import errno

import numba.core.caching
import pytest

from treeport.trees import compiled


def double(number):
    return 2 * number


DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "garbled": lambda content: content[:99] + bytes([content[99] ^ 1]) + content[100:],
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, suffix, damage):
    def is_cached():
        kernel = compiled.kernel(double)
        assert kernel(21) == 42
        return bool(kernel.stats.cache_hits)

    monkeypatch.setattr(compiled, "CACHE_FOLDER", tmp_path)
    assert [is_cached(), is_cached()] == [False, True]
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [is_cached(), is_cached()] == [False, True]


def test_with_no_folder_to_write_to_a_kernel_is_compiled_each_time(monkeypatch):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(numba.core.caching.tempfile, "TemporaryFile", read_only)
    for kernel in (compiled.kernel(double), compiled.kernel(double)):
        assert kernel(21) == 42
        assert not kernel.stats.cache_hits


def test_a_cache_that_cannot_be_saved_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "CACHE_FOLDER", tmp_path)
    kernel = compiled.kernel(double)
    (folder,) = tmp_path.iterdir()
    folder.rmdir()
    folder.touch()
    assert kernel(21) == 42
