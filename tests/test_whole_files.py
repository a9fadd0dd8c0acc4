import resource
import stat

import pytest

import treeport
from tables import customers


def test_a_failed_save_leaves_the_old_model_whole(tmp_path):
    frame, path = customers(), tmp_path / "model.npz"
    y = frame.pop("churn")
    treeport.TreeClassifier(max_depth=1).fit(frame, y).save(path)
    path.chmod(0o600)
    before, large = path.read_bytes(), treeport.ForestClassifier(20).fit(frame, y)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            large.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    large.save(path)
    assert (treeport.load(path).trees.n_trees, stat.S_IMODE(path.stat().st_mode)) == (20, 0o600)
