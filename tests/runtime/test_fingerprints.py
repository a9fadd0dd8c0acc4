from treeport.config import complete
from treeport.paths import PACKAGE
from treeport.runtime import fingerprints
from treeport.runtime.tables import Tables


def test_all_code_that_a_step_can_run_is_hashed(monkeypatch):
    hashed, config = set(), complete({"data": "rows.csv", "target": "y"})
    monkeypatch.setattr(fingerprints, "file_digest", lambda path: hashed.add(path))
    fingerprints.Fingerprints(config, Tables(config))
    files = {*PACKAGE.rglob("*.py"), *PACKAGE.glob("report/templates/**/*.*")}
    assert {path.relative_to(PACKAGE).parts[0] for path in files - hashed} == {"cli", "estimators"}
