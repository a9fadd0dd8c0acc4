"""The tutorials show what a reader really gets. `docs/make_tutorials.py` brings them up to date."""

import re
import subprocess
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from docs.make_gym import tables
from docs.make_tutorials import DOCS, STARTING_FILES, follow, words_of
from PIL import Image

from running import run

pytestmark = pytest.mark.slow

DECIMAL = re.compile(r"\d+\.\d+")


def assert_same_text(shown, real):
    """Another processor may round a decimal's last digit the other way."""
    assert DECIMAL.sub("#", shown).split() == DECIMAL.sub("#", real).split()
    for pair in zip(DECIMAL.findall(shown), DECIMAL.findall(real), strict=True):
        first, second = map(Decimal, pair)
        last_place = min(first.as_tuple().exponent, second.as_tuple().exponent)
        assert abs(first - second) <= Decimal(10) ** last_place, pair


def assert_same_picture(result, section, image):
    shown = Image.open(image)
    if section:
        assert_same_text(shown.info["Description"], words_of(result, section))
        return
    real = Image.open(result)
    assert shown.size == real.size, image.name
    changed = np.asarray(shown.convert("RGB")) != np.asarray(real.convert("RGB"))
    assert changed.any(axis=2).sum() <= 200, image.name  # about one digit of a label


def run_any(folder, *command):
    if command[0] == "treeport":
        return run(folder, *command)
    return subprocess.check_output(command, cwd=folder, text=True)


@pytest.mark.parametrize("name", STARTING_FILES)
def test_a_tutorial_shows_real_output_and_pictures(name, tmp_path):
    page, checked = (DOCS / name).read_text(encoding="utf-8"), []

    def check_picture(*picture):
        checked.append(picture)
        assert_same_picture(*picture)

    assert_same_text(page, follow(name, tmp_path, run_any, check_picture))
    assert len(checked) == page.count("![")


@pytest.mark.parametrize("real", ["AUC 0.852 of 7", "AUC 0.850 of 8", "auc 0.850 of 7"])
def test_only_a_decimals_last_digit_may_differ(real):
    assert_same_text("AUC 0.850 of 7", "AUC 0.851 of 7")
    with pytest.raises(AssertionError):
        assert_same_text("AUC 0.850 of 7", real)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("tutorial-titanic.md", r"Use cart\. It is one tree with 8 rules"),
        ("tutorial-titanic.md", r"is right for 83% of the rows"),
        ("tutorial-titanic.md", r"logistic regression does as well"),
        ("tutorial-own-table.md", r"Use scorecard\..*## 3\."),
        ("tutorial-own-table.md", r"is worth [\d.]+ \([\d.]+ to [\d.]+\)[^.]* against -"),
        ("tutorial-own-table.md", r"log loss[\d.() to]+worse.*sensitivity[\d.() to]+worse"),
        ("tutorial-own-table.md", r"The new model is better\..*clearly worse in specificity"),
    ],
)
def test_the_output_still_says_what_the_prose_explains(name, pattern):
    assert re.search(pattern, " ".join((DOCS / name).read_text(encoding="utf-8").split()))


def test_the_gyms_files_are_those_of_their_script():
    made = tables()
    assert set(made) == {path.name for path in DOCS.glob("gym/*")}
    for name, table in made.items():
        path = DOCS / "gym" / name
        kept = pd.read_excel(path, engine="openpyxl") if ".xlsx" in name else pd.read_csv(path)
        assert kept.to_csv(index=False) == table.to_csv(index=False), name
