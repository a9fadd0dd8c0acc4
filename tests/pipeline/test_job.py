import shutil
from pathlib import Path

from treeport.digests import file_digest
from treeport.pipeline.job import Job


def test_a_step_reads_the_bytes_that_were_hashed(tmp_path, monkeypatch):
    def step(job):
        (tmp_path / "table.csv").write_text("edited")
        shutil.copy(job.config["data"], job.outputs["read"])

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("treeport.pipeline.steps.data.prepare", step)
    Path("table.csv").write_text("hashed")
    config, tables = {"data": "table.csv", "results": "out"}, {"data": file_digest("table.csv")}
    outputs = {"read": Path("out/read")}
    job = Job("data.prepare", config, {}, outputs, {}, 1, Path("out/log"), tables, {})
    assert job.execute() is None
    assert outputs["read"].read_text() == "hashed"
    assert "table.csv changed during the run" in job.execute()
