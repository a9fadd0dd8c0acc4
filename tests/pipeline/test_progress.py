import sys

import pandas as pd

from running import run, set_up
from treeport.pipeline import progress


def test_in_a_terminal_the_steps_leave_no_line_behind(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "20")
    progress.show("cross validate a model with a long name")
    progress.show("fit")
    progress.clear()
    assert capsys.readouterr().err.split("\r") == [
        "  cross validate a ",
        "  fit".ljust(19),
        " " * 19,
        "",
    ]


def test_an_error_is_not_buried(tmp_path):
    set_up(tmp_path, pd.DataFrame({"x": range(30), "y": [0, 1] * 15}), "z")
    output = run(tmp_path, "treeport", "run", fails=True)
    assert "Job stats" not in output
    assert output.splitlines()[-1].startswith("Error: `target` names the column 'z'")
