"""What the terminal, the page and metrics.json say when a score needs care."""

import html
import re

import numpy as np
import pandas as pd

from running import QUICK, metrics_in, run, set_up
from tables import repeat_customers


def run_and_read(folder):
    output = run(folder, "treeport", "run")
    page = html.unescape((folder / "results/report.html").read_text(encoding="utf-8"))
    return output[output.index("with 95% intervals") :], page, metrics_in(folder / "results")


def test_the_split_and_the_score_without_suspects_come_first(tmp_path):
    frame = repeat_customers()
    frame["refunded"] = (frame["y"] & (frame["amount"] > 40)) * 1
    set_up(tmp_path, frame, "y", clean={"keep": ["refunded"]}, **QUICK)
    summary, page, metrics = run_and_read(tmp_path)
    assert (metrics["split"]["group"], metrics["split"]["time"]) == ("customer_id", None)
    recommended = metrics["models"][re.search(r'"verdict">Use (\w+)', page)[1]]
    first_lines = "".join(summary.splitlines()[:4])
    for text in (first_lines, page[page.index('id="answer"') : page.index('id="drivers"')]):
        assert "Rows with the same customer_id stay together" in text
        assert metrics["split"]["why"] in text
        for score in (recommended[side]["auc"]["value"] for side in ("test", "without_suspects")):
            assert f"{score:.3f}" in text
        assert f"{metrics['split']['at_random']:.3f}" in text


def test_a_model_that_flags_no_one_is_called_that(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    frame = pd.DataFrame({"x": x, "y": (rng.random(2000) < 0.03 + 0.01 * x) * 1})
    models = {
        "timid": {"kind": "cart", "params": {"min_samples_leaf": 100}},
        "bold": {"kind": "cart", "params": {"max_depth": 2, "class_weight": "balanced"}},
    }
    set_up(tmp_path, frame, "y", use="timid", **QUICK | {"models": models})
    summary, page, _ = run_and_read(tmp_path)
    for text in (summary, page):
        assert text.count("timid flags no one") == 1
        assert "bold flags no one" not in text
        assert "maximize: f1" in text
