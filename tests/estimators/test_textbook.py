"""The melons of Zhou Zhihua's Machine Learning, chapter 4."""

from pathlib import Path

import pandas as pd
import pytest

from reference import as_text
from treeport import TreeClassifier

MELONS = pd.read_csv(Path(__file__).parents[2] / "examples" / "melons.csv", index_col="id")
X, Y = MELONS.drop(columns="quality"), MELONS["quality"]
WORDS = X.drop(columns=["density", "sugar"])


def test_gains_ratios_and_gini_indexes():
    table = TreeClassifier(algorithm="id3").fit(X, Y).split_table(X, Y).set_index("column")
    expected = {
        "gain": [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060, 0.2624, 0.3493],
        "intrinsic_value": [1.5799, 1.4021, 1.3328, 1.4466, 1.5486, 0.8740, 0.7871, 0.8740],
        "gain_ratio": [0.0684, 0.1018, 0.1056, 0.2631, 0.1867, 0.0069, 0.3334, 0.3997],
        "gini_index": [0.4275, 0.4223, 0.4235, 0.2771, 0.3445, 0.4941, 0.3620],
    }
    for name, values in expected.items():
        assert table[name].tolist()[: len(values)] == pytest.approx(values, abs=5e-5)
    assert table["threshold"].dropna().tolist() == pytest.approx([0.3815, 0.126])
    assert table.index[table["chosen"]].tolist() == ["texture"]


@pytest.mark.parametrize(("criterion", "value"), [("entropy", 0.9975), ("gini", 0.4983)])
def test_impurity_of_the_root(criterion, value):
    path = TreeClassifier(criterion=criterion).cost_complexity_pruning_path(X, Y)
    assert path.impurities[-1] == pytest.approx(value, abs=5e-5)


def test_the_table_of_an_inner_node():
    model = TreeClassifier(algorithm="id3").fit(WORDS, Y)
    clear = model.decision_path(WORDS.loc[[1]]).indices[1]
    gains = model.split_table(WORDS, Y, node=clear).set_index("column")["gain"].dropna()
    expected = {"colour": 0.043, "root": 0.458, "knock": 0.331, "navel": 0.458, "touch": 0.458}
    assert gains.to_dict() == pytest.approx(expected, abs=5e-4)


def test_id3():
    assert as_text(TreeClassifier(algorithm="id3").fit(WORDS, Y)) == (
        "texture(blurry: poor, clear: root(bent: colour(dark: touch(hard: good, soft: poor), "
        "green: good), curled: good, straight: poor), hazy: touch(hard: poor, soft: good))"
    )


def test_c45():
    assert as_text(TreeClassifier(algorithm="c45").fit(WORDS, Y)) == (
        "texture(blurry: poor, clear: touch(hard: good, soft: colour(dark: poor, "
        "green: root(bent: good, straight: poor))), hazy: touch(hard: poor, soft: good))"
    )


@pytest.mark.parametrize(("algorithm", "root"), [("id3", "texture"), ("c45", "sugar")])
def test_roots_with_the_numbers(algorithm, root):
    model = TreeClassifier(algorithm=algorithm).fit(X, Y)
    assert X.columns[model.trees_.nodes["column"][0]] == root


@pytest.mark.parametrize(("pruning", "right"), [(None, 3), ("pre", 5), ("post", 5)])
def test_pruning(pruning, right):
    columns = X[["navel", "colour", "root", "texture", "knock", "touch"]]
    held = X.index.isin([4, 5, 8, 9, 11, 12, 13])
    validation = {"X_val": columns[held], "y_val": Y[held]} if pruning else {}
    model = TreeClassifier(algorithm="id3", pruning=pruning)
    model.fit(columns[~held], Y[~held], **validation)
    assert (model.predict(columns[held]) == Y[held]).sum() == right
    if pruning:
        assert as_text(model) == "navel(flat: poor, shallow: good, sunken: good)"
