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
