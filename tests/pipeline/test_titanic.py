"""The default run, by value. The figures come from brute force and from scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import treeport
from running import metrics_in, run


@pytest.fixture(scope="module")
def results(titanic):
    return titanic / "results"


def test_the_profile_split_and_cleaning(results):
    missing = pd.read_csv(results / "data/profile.csv", index_col="column")["missing"]
    assert missing[missing > 0].to_dict() == {"Age": 177, "Cabin": 687, "Embarked": 2}
    train, test = (pd.read_csv(results / f"data/{name}.csv") for name in ("train", "test"))
    assert (len(train), len(test), test["Survived"].sum()) == (668, 223, 89)
    assert test["PassengerId"][:5].tolist() == [809, 540, 497, 769, 12]
    assert " ".join(test.columns[1:-1]) == (
        "Age SibSp Parch Fare Sex_female Sex_male Embarked_C Embarked_Q Embarked_S "
        "Pclass_1 Pclass_2 Pclass_3"
    )
    fills = test.groupby("Sex_male")["Age"].agg(lambda ages: ages.mode()[0])
    assert fills.tolist() == pytest.approx([27.2025, 30.499755])


@pytest.mark.parametrize(
    ("name", "settings", "test", "train", "auc", "leaves", "mean"),
    [
        ("cart_published", (6, 6, 8), 189, 560, 0.880010, 31, 0.800882),
        ("cart", (3, 2, 10), 185, 537, 0.850285, 8, 0.800905),
    ],
)
def test_the_trees(results, name, settings, test, train, auc, leaves, mean):
    model, keys = (
        metrics_in(results)["models"][name],
        ["max_depth", "min_samples_split", "min_samples_leaf"],
    )
    assert model["params"] == dict(zip(keys, settings, strict=True))
    assert model["test"]["accuracy"]["value"] == test / 223
    assert model["train"]["accuracy"]["value"] == train / 668
    assert model["test"]["auc"]["value"] == pytest.approx(auc, abs=5e-7)
    assert model["leaves"] == leaves
    search = pd.read_csv(results / "models/cart/search.csv", index_col=keys)
    assert len(search) == 100
    assert search.loc[settings, "mean"] == pytest.approx(mean, abs=5e-7)


def test_the_published_trees_confusion_and_interval(results):
    model = metrics_in(results)["models"]["cart_published"]
    assert model["confusion"] == [[129, 5], [29, 60]]
    accuracy = model["test"]["accuracy"]
    assert (accuracy["low"], accuracy["high"]) == pytest.approx((0.7945, 0.8888), abs=5e-5)


def test_the_forest_is_in_scikit_learns_range(results):
    forest = metrics_in(results)["models"]["forest"]
    assert 0.830 <= round(forest["test"]["accuracy"]["value"], 3) <= 0.848
    assert 0.863 <= forest["test"]["auc"]["value"] <= 0.873
    assert 0.787 <= forest["oob"]["accuracy"] <= 0.808


def test_the_conclusions(results):
    assert [pair["better"] for pair in metrics_in(results)["comparisons"]] == [None] * 3
    for name in ("cart", "cart_published", "forest"):
        table = pd.read_csv(results / f"models/{name}/importance.csv", index_col="column")
        assert len(table) == 7
        assert table["permutation"].idxmax() == table["shap"].idxmax() == "Sex"
    top = table.loc[["Sex", "Pclass", "Fare", "Age"]]
    assert top["impurity"].tolist() == pytest.approx([0.26, 0.09, 0.25, 0.26], abs=0.02)
    assert top["permutation"].tolist() == pytest.approx([0.20, 0.08, 0.04, 0.02], abs=0.02)
    page = (results / "report.html").read_text(encoding="utf-8")
    assert "no clear difference between cart, cart_published and forest" in page
    assert "Sex matters most" in page


def test_the_saved_model_gives_the_scores_and_the_predictions(titanic, results):
    model = treeport.load(results / "models/forest/model.npz")
    tested = pd.read_csv(results / "data/test.csv")["PassengerId"]
    rows = pd.read_csv(titanic / "data/titanic.csv", index_col="PassengerId").loc[tested]
    auc = roc_auc_score(rows["Survived"], model.predict_proba(rows)[:, 1])
    assert auc == pytest.approx(metrics_in(results)["models"]["forest"]["test"]["auc"]["value"])
    new, written = (
        pd.read_csv(titanic / "data/titanic_unlabelled.csv"),
        pd.read_csv(results / "models/forest/predictions.csv"),
    )
    assert written.columns.tolist() == ["PassengerId", "Survived", "p_0", "p_1", "because"]
    assert (written["Survived"] == model.predict(new)).all()


def test_pictures_have_content_and_trees_use_the_users_words(results):
    pictures = list(results.rglob("*.png"))
    assert len(pictures) == 20
    assert all(len(np.unique(Image.open(path))) > 100 for path in pictures)
    for name in ("tree.svg", "tree.dot"):
        text = (results / "models/cart" / name).read_text(encoding="utf-8")
        assert "Sex is male" in text
        assert "Survived: 18% · 78 of 423 rows" in text
        assert "predicts Unsurvived" in text


def test_a_page_without_east_asian_text_embeds_no_font(results):
    assert "@font-face" not in (results / "report.html").read_text(encoding="utf-8")


def test_a_kaggle_submission(titanic, tmp_path):
    model, table = "results/models/cart/model.npz", "data/titanic_unlabelled.csv"
    run(titanic, "treeport", "predict", model, table, "-o", tmp_path / "out.csv", "--labels-only")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert (lines[:3], len(lines)) == (["PassengerId,Survived", "892,0", "893,1"], 419)


def test_snakemakes_own_report_has_captions(titanic_copy):
    run(titanic_copy, "snakemake", "--report", "own.html")
    assert "sensitivity against 1 - specificity" in (titanic_copy / "own.html").read_text(
        encoding="utf-8"
    )
