"""`treeport init`: a short config that says what was found in a table, and what was decided."""

import argparse
import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treeport.cli.read_flags import TABLE_HELP, add_read_flags, given_read_flags
from treeport.cores import usable_cores
from treeport.errors import InputError
from treeport.paths import PROJECT
from treeport.progress import show, shown
from treeport.whole_files import written_whole

if TYPE_CHECKING:
    from treeport.dataset.dataset import Dataset
    from treeport.dataset.profile import Profile

HELP = "write ./config.yaml for a table, or the Titanic example"
CONFIG = Path("config.yaml")
_RARE = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", nargs="?", help=TABLE_HELP)
    parser.add_argument("--target", metavar="COLUMN", help="the column to predict")
    parser.add_argument(
        "--no-header", action="store_true", help="name the columns column_1, column_2, ..."
    )
    add_read_flags(parser)


def execute(given: argparse.Namespace) -> None:
    if (given.table is None) != (given.target is None):
        raise InputError(
            "Give both a table and --target COLUMN, or neither for the Titanic example."
        )
    if given.table is None:
        print(copy_example())
    else:
        show(write_config(given.table, given.target, not given.no_header, given_read_flags(given)))
    print("Next: treeport run")


def _refuse_to_overwrite(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(
            f"{path} exists already, and init never overwrites. Move it, or use another folder."
        )


def copy_example() -> str:
    _refuse_to_overwrite(CONFIG)
    sources = sorted((PROJECT / "data").glob("*.csv"))
    for source in sources:
        copy = Path("data", source.name)
        if not (copy.is_file() and copy.read_bytes() == source.read_bytes()):
            _refuse_to_overwrite(copy)
    Path("data").mkdir(exist_ok=True)
    credit = [] if Path("data/README.md").exists() else [PROJECT / "data" / "README.md"]
    for source in (*sources, *credit, PROJECT / CONFIG):
        with written_whole(source.relative_to(PROJECT)) as draft:
            shutil.copyfile(source, draft)
    return f"Wrote {CONFIG} and data/ for the Titanic example."


def _setting(key: str, value: Any, comment: str = "") -> str:
    import yaml

    flow = None if isinstance(value, dict) else False
    line = yaml.safe_dump(
        {key: value}, allow_unicode=True, width=10**6, default_flow_style=flow
    ).strip()
    return f"{line}  # {comment}" if comment else line


def _found(profile: "Profile") -> list[str]:
    from treeport.wording import joined

    kinds: dict[str, list[str]] = {}
    for column in profile.columns:
        if column.use == "feature":
            kinds.setdefault(column.type, []).append(column.column)
    lines = [f"Used as {kind}: {joined(names, most=12)}." for kind, names in kinds.items()]
    return lines + profile.left_out_sentences + profile.reading + profile.warnings


def _about_the_positive_class(profile: "Profile") -> list[str]:
    if profile.positive is None:
        return []
    name, levels = profile.outcome.name, profile.outcome.levels
    why = "" if profile.outcome.kind == "boolean" else ", the rarer class"
    return [
        f"The report will be about {name} = {levels[profile.positive]}{why}. For the other class, "
        f"set `{_setting('positive', _as_typed(levels[1 - profile.positive]))}` in {CONFIG}."
    ]


def _as_typed(label: str) -> str | int:
    """A whole number needs no quotes."""
    return int(label) if re.fullmatch(r"0|-?[1-9][0-9]*", label) else label


def _is_rare(dataset: "Dataset") -> bool:
    """Whether the positive class would seldom be the more probable one."""
    positive = dataset.profile.positive
    return positive is not None and bool((dataset.target == positive).mean() < _RARE)


def write_config(table: str, target: str, header: bool, read: dict[str, Any]) -> str:
    """Returns what to tell the user."""
    from treeport.config import complete, require_table
    from treeport.dataset.prepare import Preparation
    from treeport.wording import plural

    _refuse_to_overwrite(CONFIG)
    require_table(table, "The table is given as")
    config = complete({"data": table, "target": target, "header": header, "read": read})
    with shown("Reading the table"):
        preparation = Preparation(config, usable_cores())
        dataset = preparation.dataset()
    profile = dataset.profile
    rows = plural(profile.rows.train + profile.rows.test, "row")
    settings = [
        _setting("data", table, rows),
        _setting("target", profile.outcome.name),
        _setting("task", profile.task, profile.task_reason),
        *[_setting("header", False)] * (not header),
        *[_setting("read", read)] * bool(read),
    ]
    parts: list[str] = []
    if ids := preparation.features.identifiers:
        name = ids[0]
        settings.append(_setting("id", name, "never a feature; copied into predictions"))
        del profile.automatic[name]
        if parts := profile.used_through[name]:
            settings.append(_setting("clean", {"keep": parts}, "the parts of the id that are used"))
    if profile.positive_label is not None:
        label = _as_typed(profile.positive_label)
        settings.append(_setting("positive", label, "the class that the report is about"))
    if _is_rare(dataset):
        settings += [
            _setting("decision", {"maximize": "f1"}, "the cut-off for a rare class. Or one of:"),
            "#   {threshold: 0.3}",
            "#   {capacity: 0.1}  # flag the top tenth",
            "#   {values: {true_positive: 45, false_positive: -5}}  # what each outcome is worth",
        ]
    split, found = profile.split, _found(profile)
    if split.found:
        time = list(split.time_columns) if split.time_columns[1:] else split.time
        chosen = {"time": time} if time else {"group": split.group}
        settings += [f"# {split.description}", _setting("split", chosen)]
        if split.time:
            settings.append(_setting("refit", True, "predict with the latest rows learned too"))
    text = [
        *settings,
        "",
        "# Found in the training rows, and decided again on each run:",
        *(f"#   {line}" for line in found),
        "",
        "# With no `models`, a run tunes a readable tree, a scorecard, a forest and boosted trees.",
        "# Some keys to add:",
        "# use: cart  # the model to report on, in place of the recommended one",
        "# predict: new_rows.csv",
        "# test: labelled_rows.csv  # to test on, in place of a split",
        "# weight: COLUMN",
        "# subgroups: []  # columns to give the scores by",
        *["# clean: {drop: [], keep: [], categorical: []}"] * (not parts),
    ]
    if not split.found:
        text.append("# split: {group: COLUMN}  # or `time`, to test on the latest rows")
    _refuse_to_overwrite(CONFIG)  # reading the table may have taken minutes
    with written_whole(CONFIG) as draft:
        draft.write_text("\n".join(text) + "\n", encoding="utf-8")
    wrote = f"Wrote {CONFIG}: {profile.task} of {profile.outcome.name} on {rows}."
    return "\n".join([wrote, *_about_the_positive_class(profile), split.description, *found])
