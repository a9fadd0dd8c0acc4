import shutil
from pathlib import Path

from treeport.config import complete
from treeport.digests import file_digest
from treeport.pipeline.steps.job import Job
from treeport.runtime.execution import execute


def test_a_step_reads_the_bytes_that_were_hashed(tmp_path, monkeypatch):
    def step(job):
        (tmp_path / "table.csv").write_text("edited")
        shutil.copy(job.config.data, job.outputs["read"])

    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text("hashed")
    config = complete({"data": "table.csv", "target": "y", "results": "out"})
    tables = {"data": file_digest("table.csv")}
    outputs = {"read": Path("out/read")}
    job = Job(step, config, {}, outputs, {}, 1, Path("out/log"), tables, {})
    assert execute(job) is None
    assert outputs["read"].read_text() == "hashed"
    assert "table.csv changed during the run" in execute(job)
