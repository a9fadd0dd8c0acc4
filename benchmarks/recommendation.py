"""How much accuracy the recommended model gives up, in whole default runs on real tables."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.arena_tables import ARENA, load
from benchmarks.timing import heading, row
from treeport.digests import read_json


def _metrics(folder: Path, config: dict[str, Any]) -> dict[str, Any]:
    folder.mkdir()
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = ["treeport", "run", "results/metrics.json"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return read_json(folder / "results/metrics.json")


def _configs(options: Any) -> dict[str, dict[str, Any]]:
    configs = {}
    for table in (load(*entry) for entry in ARENA):
        path = options.scratch / f"{table.name}.parquet"
        table.X.assign(outcome=table.y).to_parquet(path)
        task = "classification" if table.has_classes else "regression"
        configs[table.name] = {"data": str(path), "target": "outcome", "task": task}
    for path, target in (argument.rsplit(":", 1) for argument in options.table):
        config = {"data": str(Path(path).resolve()), "target": target}
        configs[Path(path).stem] = config | {"header": not target.startswith("column_")}
    return configs


def recommendation(options: Any) -> None:
    title = "Cross-validated log loss or RMSE, as a multiple of the best model's"
    heading(title, "Table", "Recommended", "Its loss", "The single tree's")
    measured = []
    for name, config in _configs(options).items():
        metrics = _metrics(options.scratch / name, config)
        losses = {
            model: own["cv"]["log_loss" if "log_loss" in own["cv"] else "rmse"]["value"]
            for model, own in metrics["models"].items()
        }
        ratios = [losses[one] / min(losses.values()) for one in (metrics["recommended"], "cart")]
        measured.append(ratios)
        row(name, metrics["recommended"], *(f"{ratio:.3f}" for ratio in ratios))
    row("Mean", "", *(f"{ratio:.3f}" for ratio in np.mean(measured, axis=0)))
