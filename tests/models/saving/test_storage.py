import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treeport
from tables import TREES, customers, fitted, with_surprises
from treeport import records
from treeport.errors import InputError
from treeport.export.predictions import write_predictions
from treeport.models.saving.storage import save
from treeport.trees.summary import summarise

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
SAVED = Path(__file__).parents[1] / "saved"


def read_arrays(path):
    text, arrays = records.read_arrays(path)
    return json.loads(text), arrays


def write_arrays(path, about, **arrays):
    records.write_arrays(path, json.dumps(about).encode(), **arrays)


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    clean = {"impute": {"spend": {"strategy": "mean", "by": "paper"}}, "dummies": ["paper"]}
    save(fitted(folder, customers(), kind="id3", clean=clean)[0], folder / "model.npz")
    return folder / "model.npz"


@pytest.mark.parametrize("settings", [*TREES.values(), {"kind": "forest"}])
def test_a_saved_model_is_the_same_model(tmp_path, settings):
    model, rows = fitted(tmp_path, customers(), **settings)[0], with_surprises(customers())
    save(model, tmp_path / "model.npz")
    loaded = treeport.load(tmp_path / "model.npz")
    assert (loaded.predict(rows) == model.predict(rows)).all()
    assert loaded.cleaning == model.cleaning
    outputs = loaded.predict_proba(rows) if loaded.is_classifier else loaded.predict(rows)
    assert loaded.shap_values(rows).sum(axis=1) + loaded.expected_value_ == pytest.approx(outputs)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.npz")), ids=lambda path: path.stem)
def test_files_of_every_released_format_still_predict_the_same(path):
    """These files are never made again: a new format version adds its own."""
    rows, model = pd.read_csv(SAVED / "rows.csv"), treeport.load(path)
    found = model.predict_proba(rows)[:, 0] if model.is_classifier else model.predict(rows)
    assert found == pytest.approx(rows[path.stem].to_numpy())


@pytest.mark.parametrize("path", sorted(SAVED.glob("v2/*.npz")), ids=lambda path: path.stem)
def test_files_of_version_2_still_give_the_same_classes_probabilities_and_ranges(path, tmp_path):
    """Beside each is what the release that saved it predicted."""
    model, found = treeport.load(path), tmp_path / "found.csv"
    write_predictions(model, path.with_name("rows.csv"), found, because=False)
    expected = pd.read_csv(path.with_suffix(".csv")).drop(columns="because", errors="ignore")
    pd.testing.assert_frame_equal(pd.read_csv(found)[expected.columns], expected, rtol=1e-9)


def test_version_2_keeps_its_centuries_whatever_the_other_rows():
    model = treeport.load(SAVED / "v2" / "amount_boost.npz")
    rows = pd.read_csv(SAVED / "v2" / "rows.csv", dtype=str)[:2]
    short, long = (
        rows.assign(born=[f"06/15/{a}", f"06/15/{b}"]) for a, b in ((48, 70), (2048, 1970))
    )
    assert (model.predict(short) == model.predict(long)).all()


def test_a_very_deep_tree_is_saved_and_loaded(tmp_path):
    frame = pd.DataFrame({"x": np.arange(3000), "y": np.arange(3000) % 2})
    model, dataset = fitted(tmp_path, frame, "y", split={"time": "x", "test_size": 0.01})
    save(model, tmp_path / "model.npz")
    assert (treeport.load(tmp_path / "model.npz").predict(frame) == frame["y"])[
        : dataset.n_train
    ].all()


def test_columns_match_by_name_and_a_missing_one_is_named(model_file):
    model, rows = treeport.load(model_file), customers()
    rearranged = rows[rows.columns[::-1]].rename(columns=str.upper).assign(extra=[[1]] * len(rows))
    assert (model.predict(rearranged) == model.predict(rows)).all()
    assert [model.predict(rows[i : i + 1])[0] for i in range(20)] == model.predict(rows)[
        :20
    ].tolist()
    with pytest.raises(InputError, match="needs column 'visits'"):
        model.predict(rows.drop(columns="visits"))


def test_other_spellings_of_a_value_are_the_same_value(tmp_path):
    text = "flag,size,y\n" + "TRUE,3,a\nTRUE,1,b\nFALSE,3,c\nFALSE,1,b\nFALSE,1,b\n" * 8
    model = fitted(tmp_path, text, "y", clean={"categorical": ["size"]})[0]
    for flag, size in (("True", "3.0"), (True, 3.0), (" yes", 3), (1, "3,0")):
        assert model.predict(pd.DataFrame({"flag": [flag], "size": [size]})) == "a"


def test_new_values_are_counted(model_file):
    with pytest.warns(UserWarning, match="never saw: 200 in plan"):
        treeport.load(model_file).predict(customers().assign(plan="purple"))


def test_a_file_records_the_release_that_wrote_it(model_file, tmp_path):
    assert treeport.load(model_file).treeport_version == treeport.__version__
    old = treeport.load(SAVED / "v1_id3.npz")
    assert old.treeport_version is None
    old.save(tmp_path / "again.npz")
    assert treeport.load(tmp_path / "again.npz").treeport_version == treeport.__version__


@pytest.mark.parametrize("change", [{"format_version": 99}, {"kind": "new"}, {"new_field": 1}])
def test_the_refusal_of_a_later_releases_file_names_that_release(model_file, tmp_path, change):
    about, arrays = read_arrays(model_file)
    write_arrays(tmp_path / "new.npz", about | change | {"treeport_version": "0.100.0"}, **arrays)
    with pytest.raises(InputError, match=r"saved by treeport 0\.100\.0, .* to 0\.100\.0 or later"):
        treeport.load(tmp_path / "new.npz")
    for release in ("0.2.9", "99.0.0\x1b[2J", ["99.0.0"]):
        write_arrays(tmp_path / "odd.npz", about | change | {"treeport_version": release}, **arrays)
        with pytest.raises(InputError, match=r"inconsistent|has format version 99"):
            treeport.load(tmp_path / "odd.npz")


def test_a_later_releases_file_opens_if_it_holds_nothing_new(model_file, tmp_path):
    about, arrays = read_arrays(model_file)
    write_arrays(tmp_path / "new.npz", about | {"treeport_version": "0.100.0"}, **arrays)
    assert treeport.load(tmp_path / "new.npz").treeport_version == "0.100.0"


def test_a_newer_or_foreign_file_is_refused(model_file, tmp_path):
    about, arrays = read_arrays(model_file)
    write_arrays(tmp_path / "newer.npz", about | {"format_version": 99}, **arrays)
    np.savez(tmp_path / "pickled.npz", about=np.array([{}], object))
    (tmp_path / "cut.npz").write_bytes(model_file.read_bytes()[:-40])
    shutil.copy(__file__, tmp_path / "text.npz")
    messages = {
        "newer": "Upgrade treeport",
        "pickled": "damaged",
        "cut": "damaged",
        "text": "damaged",
        "absent": "cannot be opened",
    }
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            treeport.load(tmp_path / f"{name}.npz")


DAMAGE = {
    "a child beyond the table": lambda about, a: a["nodes"]["child"].put(0, 10**6),
    "a loop": lambda about, a: a["nodes"]["child"].put(0, 0),
    "an unknown column": lambda about, a: a["nodes"]["column"].put(0, 99),
    "an unknown kind": lambda about, a: a["nodes"]["kind"].put(0, 9),
    "a leaf beyond the values": lambda about, a: a["nodes"]["child"].put(-1, 10**6),
    "a leaf without weight": lambda about, a: a["nodes"]["threshold"].put(-1, 0),
    "a route to no child": lambda about, a: a["routes"].put(1, 50),
    "a route that is too long": lambda about, a: a["routes"].put(2, 2**31 - 1),
    "proportions that do not sum to 1": lambda about, a: a["values"].put(0, 5),
    "a value that is no number": lambda about, a: a["values"].put(0, np.nan),
    "an unknown class": lambda about, a: a["classes"]["label"].put(0, 99),
    "a list of classes without an end": lambda about, a: a["classes"]["is_last"].put(-1, 0),
    "fewer classes than values": lambda about, a: a.update(classes=a["classes"][:-1]),
    "scores for probabilities": lambda about, a: a.update(
        classes=a["classes"][:0], tree_outputs=np.array([0])
    ),
    "more outputs than classes": lambda about, a: a.update(n_outputs=a["n_outputs"] + 1),
    "wrong starts": lambda about, a: a["starts"].put(3, 10**6),
    "another type": lambda about, a: a.update(routes=a["routes"].astype(float)),
    "a lost array": lambda about, a: a.pop("routes"),
    "a lost class": lambda about, a: about["target"]["levels"].pop(),
    "a lost column": lambda about, a: about["cleaning"]["columns"].pop(),
    "a lost feature": lambda about, a: about["cleaning"]["plain"].pop(0),
    "a lost fill": lambda about, a: about["cleaning"]["edits"][0]["values"].pop(),
    "a calibration of other classes": lambda about, a: about.update(calibration={"factors": [1]}),
    "a calibration that reverses": lambda about, a: about.update(
        calibration={"factors": [1, 1], "slope": -1}
    ),
    "a cut-off beyond 1": lambda about, a: about.update(
        decision={"cutoff": {"positive": 1, "threshold": 2}}
    ),
    "ragged gains": lambda about, a: about.update(decision={"gains": [[1, 0], [1]]}),
    "a range for classes": lambda about, a: about.update(ranges={"below": 1, "above": 1}),
    "a lost key": lambda about, a: about.pop("digits"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_an_inconsistent_file_never_reaches_a_kernel(model_file, tmp_path, name):
    about, arrays = read_arrays(model_file)
    DAMAGE[name](about, arrays)
    write_arrays(tmp_path / "bad.npz", about, **arrays)
    with pytest.raises(InputError, match=r"bad\.npz is inconsistent"):
        treeport.load(tmp_path / "bad.npz")


@pytest.mark.parametrize("last_bit", [-1, 10**6])
def test_a_mask_beyond_its_routes_is_refused(tmp_path, last_bit):
    save(fitted(tmp_path, customers())[0], tmp_path / "model.npz")
    about, arrays = read_arrays(tmp_path / "model.npz")
    arrays["routes"][0] = last_bit
    write_arrays(tmp_path / "model.npz", about, **arrays)
    with pytest.raises(InputError, match="list of categories is broken"):
        treeport.load(tmp_path / "model.npz")


def assert_refused(folder, about, arrays, message):
    write_arrays(folder / "bad.npz", about, **arrays)
    with pytest.raises(InputError, match=message):
        treeport.load(folder / "bad.npz")


@pytest.mark.parametrize("fault", ["a class twice", "a start in mid-list"])
def test_a_broken_list_of_classes_is_refused(tmp_path, fault):
    save(fitted(tmp_path, customers(), params={"max_depth": 1})[0], tmp_path / "model.npz")
    about, arrays = read_arrays(tmp_path / "model.npz")
    first = np.flatnonzero(arrays["classes"]["is_last"] == 0)[0]
    if fault == "a class twice":
        arrays["classes"]["label"][first + 1] = arrays["classes"]["label"][first]
    else:
        arrays["nodes"]["child"][-1] = first + 1
    assert_refused(tmp_path, about, arrays, "list of classes is broken")


@pytest.mark.parametrize("tree_outputs", [[1], [-1], [0, 0]])
def test_scores_for_an_unknown_output_are_refused(tmp_path, tree_outputs):
    frame = pd.DataFrame({"x": np.arange(60) % 7, "y": np.sqrt(np.arange(60))})
    save(fitted(tmp_path, frame, "y")[0], tmp_path / "model.npz")
    about, arrays = read_arrays(tmp_path / "model.npz")
    arrays["tree_outputs"] = np.array(tree_outputs)
    assert_refused(tmp_path, about, arrays, "outputs do not match")


@pytest.mark.parametrize("path", sorted(SAVED.glob("v1_*.npz")), ids=lambda path: path.stem)
def test_every_leaf_of_version_1_keeps_its_values(path):
    old = read_arrays(path)[1]
    for tree, start in zip(treeport.load(path).trees.each(), old["starts"], strict=False):
        leaves = np.flatnonzero(tree.nodes["kind"] == 0)
        expected = old["outputs"][start[1] + old["nodes"]["child"][start[0] + leaves]]
        assert (summarise(tree).values_at(leaves) == expected).all()


DAMAGE_TO_VERSION_1 = {
    "a leaf beyond the outputs": lambda a: a["nodes"]["child"].put(-1, 10**6),
    "a leaf without a class": lambda a: a["outputs"][0].fill(0),
    "a negative proportion": lambda a: a["outputs"].put([0, 1], [2, -1]),
    "wrong starts": lambda a: a["starts"].put(4, 10**6),
    "flat outputs": lambda a: a.update(outputs=a["outputs"].ravel()),
}


@pytest.mark.parametrize("name", DAMAGE_TO_VERSION_1)
def test_an_inconsistent_file_of_version_1_is_refused(tmp_path, name):
    about, arrays = read_arrays(SAVED / "v1_id3.npz")
    DAMAGE_TO_VERSION_1[name](arrays)
    assert_refused(tmp_path, about, arrays, "is inconsistent")


def test_a_flipped_bit_in_any_arrays_header_is_refused(model_file, tmp_path):
    whole, rng = model_file.read_bytes(), np.random.default_rng(0)
    for header in re.finditer(b"\x93NUMPY", whole):
        for place in range(header.start(), header.start() + 80, 3):
            damaged = bytearray(whole)
            damaged[place] ^= 1 << rng.integers(8)
            (tmp_path / "damaged.npz").write_bytes(damaged)
            with pytest.raises(InputError, match=r"damaged\.npz is damaged"):
                treeport.load(tmp_path / "damaged.npz")
