"""The words that are found in short texts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tables import agreed_predictions, builder_for, config_for, dataset_of, fitted, tuned_model
from treeport.dataset.dataset import Dataset
from treeport.dataset.features.word_selection import select_words
from treeport.dataset.prepare import Preparation
from treeport.evaluate.folds.cross_validation import cross_validate
from treeport.evaluate.folds.extra_predictions import extra_predictions
from treeport.records import read_record, write_record
from treeport.table.columns.association import Outcomes

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
VOCABULARY = np.array(
    ["".join(word) for word in np.random.default_rng(0).choice(list("abcdefghijk"), (1000, 6))]
)


def posts(classes, n_telling=0, lift=1, seed=0):
    """Ten words each. Half of the telling ones are `lift` times as common in each class."""
    rng = np.random.default_rng(seed)
    rates = np.tile(1 / (np.arange(len(VOCABULARY)) + 20), (2, 1))
    telling = rng.permutation(300)[:n_telling].reshape(2, -1)
    rates[[[0], [1]], telling] *= lift
    drawn = [rng.choice(VOCABULARY, (len(classes), 10), p=own / own.sum()) for own in rates]
    return pd.Series([" ".join(drawn[label][row]) for row, label in enumerate(classes)])


def coin_flips(n_rows):
    return np.random.default_rng(1).integers(0, 2, n_rows)


def words_of(texts, target, has_classes=True):
    outcomes = Outcomes(np.asarray(target, float), has_classes)
    found = select_words("x", pa.array(list(texts)), np.arange(len(texts)), outcomes)
    return [one.word for one in found]


def test_many_words_do_about_as_well_as_tf_idf(tmp_path):
    y = coin_flips(3000)
    frame = pd.DataFrame({"x": posts(y, 60, 6), "y": y})
    preparation = Preparation(config_for(tmp_path, frame, "y"))
    dataset = preparation.dataset()
    train, test = (preparation.cells("x", side).to_pylist() for side in ("train", "test"))
    tf_idf = TfidfVectorizer().fit(train)

    def auc(trained, tested):
        model = LogisticRegression().fit(trained, dataset.target[dataset.train])
        return roc_auc_score(dataset.target[dataset.test], model.decision_function(tested))

    ours = auc(dataset.values[dataset.train], dataset.values[dataset.test])
    assert ours > auc(tf_idf.transform(train), tf_idf.transform(test)) - 0.015 > 0.9
    assert not dataset.profile.suspects


@pytest.mark.parametrize(
    ("draw", "has_classes"),
    [
        (lambda rng, n: rng.random(n) < 0.5, True),
        (lambda rng, n: rng.random(n) < 0.01, True),
        (lambda rng, n: rng.zipf(2, n).clip(max=40), True),
        (lambda rng, n: rng.lognormal(0, 3, n), False),
        (lambda rng, n: (rng.random(n) < 0.02) * rng.lognormal(size=n), False),
    ],
)
def test_noise_gives_no_words(draw, has_classes):
    texts, rng = posts(np.zeros(1500, int)), np.random.default_rng(2)
    assert not any(words_of(texts, draw(rng, 1500), has_classes) for _ in range(8))


def test_a_word_is_found_for_a_number_and_for_a_rare_class():
    rng = np.random.default_rng(0)
    has_it = rng.random(1000) < 0.05
    texts = posts(np.zeros(1000, int)) + np.where(has_it, " luxury", "")
    assert words_of(texts, rng.lognormal(2 * has_it), has_classes=False)[0] == "luxury"
    assert words_of(texts, np.where(has_it, 7, rng.integers(0, 7, 1000)))[0] == "luxury"


@pytest.mark.parametrize(
    ("mark", "word"), [(" https://t.co", "https"), (" #Breaking", "#breaking"), ("🔥", "🔥")]
)
def test_a_word_that_goes_with_one_class_is_used_as_a_suspect(tmp_path, mark, word):
    y = coin_flips(1000)
    has_it = (y == 1) & (np.arange(1000) % 4 > 0)
    frame = pd.DataFrame({"x": posts(y) + np.where(has_it, mark, ""), "n": np.sin(y.cumsum())})
    model, dataset = fitted(tmp_path, frame.assign(y=y), "y", params={"max_depth": 1})
    assert model.predict(frame).tolist() == has_it.tolist()
    assert list(dataset.profile.suspects) == [f'word "{word}" in x']


def test_texts_share_the_places_that_other_parts_leave(tmp_path):
    y = coin_flips(4000)
    texts = {name: posts(y, 200, 8, seed) for seed, name in enumerate("ab")}
    codes = [f"{'PS'[label]}/{row % 997}x" for row, label in enumerate(y ^ (texts["a"] < "c"))]
    frame = pd.DataFrame(texts | {"code": codes, "y": y})
    derived = dataset_of(tmp_path, frame, "y").cleaning.derived
    counts = pd.Series([one.of for one in derived]).value_counts()
    assert len(derived) == 100 and counts["code"] and abs(counts["a"] - counts["b"]) <= 1


@pytest.mark.parametrize(
    ("letters", "word"),
    [
        ([chr(0x4E00 + 7 * place) for place in range(200)], "退款"),
        ([chr(0x4E00 + 7 * place) for place in range(200)], "iPhone"),
        ([chr(code) for code in range(0x3042, 0x3090)], "キャンセル"),
        ([chr(code) for code in range(0x0E01, 0x0E2E)], "คืนเงิน"),
        ([chr(0xAC00 + 28 * place) for place in range(200)], "환불"),
    ],
)
def test_text_without_spaces_is_learned_and_is_no_identifier(tmp_path, letters, word):
    rng, y = np.random.default_rng(0), coin_flips(600)
    notes = ["".join(row) for row in rng.choice(letters, (600, 10))]
    notes = [note[:3] + word * label + note[3:] for note, label in zip(notes, y, strict=True)]
    frame = pd.DataFrame({"x": notes, "y": np.where(y ^ (rng.random(600) < 0.1), "hit", "miss")})
    assert not Preparation(config_for(tmp_path, frame, "y")).features.identifiers
    model, dataset = fitted(tmp_path, frame, "y", params={"max_depth": 1})
    found = agreed_predictions(tmp_path, model, dataset, [*notes, word.upper(), "?", "%_*"])
    assert found == [*np.where(y, "hit", "miss"), "hit", "miss", "miss"]


def test_codes_with_a_chinese_character_are_still_identifiers(tmp_path):
    frame = pd.DataFrame({"plate": [f"京A{10_000 + 7 * row}" for row in range(100)]})
    frame = frame.assign(x=np.sin(frame.index), y=coin_flips(100))
    assert Preparation(config_for(tmp_path, frame, "y")).features.identifiers == ["plate"]


def test_cross_validation_of_many_weak_words_agrees_with_a_large_test_set(tmp_path):
    y = coin_flips(10_000)
    frame = pd.DataFrame({"x": posts(y, 300, 1.8), "y": y})
    settings = {"split": {"test_size": 0.8}, "cv": {"folds": 5, "repeats": 1}}
    params = {"n_estimators": 30, "min_samples_leaf": 3}
    builder = builder_for(tmp_path, frame, "forest", params, "y", **settings)
    dataset, folds = builder.dataset, cross_validate(builder).folds
    validated = np.mean([roc_auc_score(dataset.target[f.held], f.outputs[:, 1]) for f in folds])
    model = tuned_model(builder)
    outputs = model.outputs(dataset.values[dataset.test])
    tested = roc_auc_score(dataset.target[dataset.test], outputs[:, 1])
    # A fold learns from fewer rows, so it may do a little worse.
    assert 0.65 < tested - 0.03 < validated < tested + 0.01
    assert extra_predictions(builder, 0, model.ensemble).out_of_bag is None


def columns_of(values):
    return {tuple(column) for column in values.T if column.any()}


def test_a_fold_has_the_words_that_its_training_rows_alone_give(tmp_path):
    y = coin_flips(2000)
    frame = pd.DataFrame({"x": posts(y, 100, 4).mask(np.arange(2000) % 9 == 0), "y": y})
    preparation = Preparation(config_for(tmp_path, frame.assign(n=np.sin(frame.index)), "y"))
    write_record(tmp_path / "dataset", preparation.dataset())
    dataset = read_record(tmp_path / "dataset", Dataset)
    held, kept = np.split(dataset.train, [700])
    texts = preparation.cells("x", "train").to_pandas().fillna("")[[*kept, *held]]
    filled = kept[texts[kept] != ""]
    words = words_of(texts[filled], dataset.target[filled])
    assert set(words) - {one.word for one in dataset.cleaning.derived}
    expected = np.array([[word in text.split() for word in words] for text in texts])
    assert columns_of(dataset.of_fold((kept, held)).values[:, 1:]) == columns_of(expected)


@pytest.mark.parametrize("is_dropped", [True, False])
def test_no_fold_brings_back_a_dropped_or_suspect_word_or_its_twin(tmp_path, is_dropped):
    y, row, name = coin_flips(1000), np.arange(1000), 'word "refund" in x'
    has_it = (y == 1) & (row % 4 > 0)
    # The twin is as good in the first 900 rows, where its length wins the tie.
    refund, twin = np.where(has_it, " refund", ""), np.where(has_it & (row < 900), " returned", "")
    frame = pd.DataFrame({"x": posts(y, 20, 8) + refund + twin, "y": y})
    clean = {"drop": [name]} if is_dropped else {}
    preparation = Preparation(config_for(tmp_path, frame, "y", clean=clean))
    dataset = preparation.dataset()
    cleaning = dataset.cleaning.without([name])
    is_early = preparation.split.train < 900
    fold = replace(dataset, cleaning=cleaning).of_fold(
        (dataset.train[is_early], dataset.train[~is_early])
    )
    assert all(roc_auc_score(fold.target, one) < 0.8 for one in cleaning.apply(fold.values).T)
