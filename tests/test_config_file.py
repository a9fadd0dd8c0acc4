import pytest

from running import ROOT, run
from treeport.config_file import read_config
from treeport.errors import InputError

TWICE = "data: t.csv\nclean:\n  drop: [leak]\ntarget: y\nclean:\n  keep: [a]\n"
ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]\n" for level in range(12)
)
FAULTS = {
    "twice": (TWICE, "has `clean` twice, on lines 2 and 5"),
    "twice within": (
        "models:\n  a: {kind: cart}\n  'a': {kind: id3}\n",
        "`a` twice, on lines 2 and 3",
    ),
    "aliases": (ALIASES, "over 200,000 values"),
    "a loop": ("a: &a [*a]\n", "nested more than 30 deep"),
    "brackets": ("a: " + "[" * 600 + "]" * 600, "nested more than 30 deep"),
    "a date": ("a: 2024-13-01\n", "not valid YAML: month must be"),
    "a tab": ("a: 1\nb:\n\tc: 2\n", "not valid YAML near line 3"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(tmp_path, fault):
    text, message = FAULTS[fault]
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"config\.yaml .*{message}"):
        read_config(tmp_path / "config.yaml")


def test_merges_aliases_and_json_are_read(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n")
    assert read_config(tmp_path / "a.yaml")["b"] == {"x": 1, "y": 3}
    (tmp_path / "a.json").write_text('{\n\t"a": [1,\t2]\n}')
    assert read_config(tmp_path / "a.json") == {"a": [1, 2]}


@pytest.mark.parametrize(
    ("fault", "command"),
    [
        ("aliases", ["treeport", "run"]),
        ("brackets", ["treeport", "run", "--configfile", "config.yaml"]),
        ("twice", ["snakemake", "-j1", "-s", ROOT / "Snakefile", "--configfile", "config.yaml"]),
    ],
)
def test_every_way_to_run_refuses_it(tmp_path, fault, command):
    text, message = FAULTS[fault]
    (tmp_path / "config.yaml").write_text(text)
    assert message in run(tmp_path, *command, fails=True)
