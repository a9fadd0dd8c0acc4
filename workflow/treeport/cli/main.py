"""The `treeport` command. Each action imports what it needs, so that --help is instant."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from treeport import __version__
from treeport.cores import usable_cores
from treeport.errors import InputError, system_failure
from treeport.paths import PROJECT

_READ_FLAGS = ("decimal", "day_first", "encoding", "sheet")
_LIST_FLAGS = ("--config", "-C", "--configfile", "--configfiles")
_CORE_FLAGS = ("-j", "-c", "--jobs", "--cores")


def _add_read_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a file that can be read in more than one way")
    group.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,"
    )
    group.add_argument(
        "--day-first", action=argparse.BooleanOptionalAction, help="is 01/02/2024 in February?"
    )
    group.add_argument("--encoding", help="such as cp1251")
    group.add_argument("--sheet", help="the sheet of a workbook")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="treeport", description="From a table to tuned decision trees, a forest and a report."
    )
    parser.add_argument("--version", action="version", version=f"treeport {__version__}")
    actions = parser.add_subparsers(dest="action", required=True)

    init = actions.add_parser(
        "init", help="write ./config.yaml for a table, or the Titanic example"
    )
    init.add_argument("table", nargs="?", help="CSV, TSV, text, Excel or Parquet")
    init.add_argument("--target", metavar="COLUMN", help="the column to predict")
    init.add_argument(
        "--no-header", action="store_true", help="name the columns column_1, column_2, ..."
    )
    _add_read_flags(init)

    actions.add_parser(
        "run",
        help="run ./config.yaml",
        usage="treeport run [SNAKEMAKE FLAGS] [FILES]",
        description="Runs ./config.yaml on all cores. Everything after `run` goes to Snakemake, "
        "such as -n, -j2, --configfile FILE or the name of one result.",
        allow_abbrev=False,
    )

    predict = actions.add_parser("predict", help="apply a saved model to new rows")
    predict.add_argument("model", type=Path, help="a model.npz")
    predict.add_argument("table", type=Path)
    predict.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.csv")
    predict.add_argument(
        "--labels-only", action="store_true", help="write just the id and the prediction"
    )
    predict.add_argument(
        "--no-because", action="store_true", help="skip a forest's reasons, which are slow"
    )
    predict.add_argument(
        "--force", action="store_true", help="replace OUT.csv even if it holds something else"
    )
    _add_read_flags(predict)

    verify = actions.add_parser(
        "verify", help="check that results are whole, current and good enough"
    )
    verify.add_argument("results", nargs="?", type=Path, help="default: the config's")
    verify.add_argument(
        "--against", type=Path, metavar="METRICS.json", help="a baseline to compare with"
    )
    source = verify.add_mutually_exclusive_group()
    source.add_argument(
        "--configfile", type=Path, default=Path("config.yaml"), help="default: config.yaml"
    )
    source.add_argument(
        "--no-config", action="store_true", help="for results without their config and data"
    )
    return parser


def _read_options(given: argparse.Namespace) -> dict[str, Any]:
    return {key: getattr(given, key) for key in _READ_FLAGS if getattr(given, key) is not None}


def _init(given: argparse.Namespace) -> None:
    from treeport.cli import init

    if (given.table is None) != (given.target is None):
        raise InputError(
            "Give both a table and --target COLUMN, or neither for the Titanic example."
        )
    if given.table is None:
        print(init.copy_example())
    else:
        print(
            init.write_config(
                given.table, given.target, not given.no_header, _read_options(given), usable_cores()
            )
        )
    print("Next: treeport run")


def _is_value_of(flag: str, word: str) -> bool:
    """Whether a further word after --config or --configfile belongs to it, or names a result."""
    if flag in ("--config", "-C"):
        return "=" in word.split("/")[0]
    is_result = Path(word).name in ("metrics.json", "manifest.json") or ".work" in Path(word).parts
    return word.lower().endswith((".yaml", ".yml", ".json")) and not is_result


def _end_lists(flags: list[str], separator: list[str]) -> list[str]:
    """These flags take any number of words. Put another flag between them and the results."""
    ended: list[str] = []
    open_flag = None
    for word in flags:
        if word.startswith("-"):
            open_flag = word if word in _LIST_FLAGS else None
        elif open_flag and ended[-1] != open_flag and not _is_value_of(open_flag, word):
            ended += separator
            open_flag = None
        ended.append(word)
    return ended


def _run(flags: list[str]) -> None:
    def has(*prefixes: str) -> bool:
        return any(flag.startswith(prefixes) for flag in flags)

    where = argparse.ArgumentParser("treeport run", add_help=False, allow_abbrev=False)
    where.add_argument("-d", "--directory", type=Path)
    folder = where.parse_known_args(flags)[0].directory
    if not has("--configfile") and not Path(folder or ".", "config.yaml").exists():
        raise InputError(
            f"There is no config.yaml {f'in {folder}' if folder else 'here'}. "
            "Make one with `treeport init TABLE --target COLUMN`."
        )
    # Ours come last, each starting with a dash, so that none can swallow the user's file names.
    ours = ["--snakefile", str(PROJECT / "Snakefile")]
    flags = _end_lists(flags, ours)
    ours += (
        []
        if has("--workflow-profile")
        else ["--workflow-profile", str(PROJECT / "profiles" / "default")]
    )
    ours += [] if has(*_CORE_FLAGS, "--profile") else ["--cores", str(usable_cores())]
    # A profile that ships with treeport can be given by its name.
    shipped = {folder.name: str(folder) for folder in (PROJECT / "profiles").iterdir()}
    flags = [
        shipped.get(flag, flag) if before == "--profile" and not Path(flag).exists() else flag
        for before, flag in zip(["", *flags], flags, strict=False)
    ]
    end = flags.index("--") if "--" in flags else len(flags)
    from treeport.pipeline.workers import first_worker, spare_the_collector

    spare_the_collector()
    worker = None if has("-n", "--dry", "--profile", "--executor") else first_worker()
    try:
        from snakemake.cli import main as snakemake

        snakemake([*flags[:end], *ours, *flags[end:]])
    finally:
        if worker:  # there may have been nothing for it to do
            worker.shutdown(wait=False, kill_workers=True)


@contextmanager
def _written_whole(output: Path) -> Iterator[Path]:
    """Where to write, so that a failure leaves the output as it was."""
    from tempfile import TemporaryDirectory

    if output.exists() and not output.is_file():  # a device or a pipe cannot be replaced
        yield output
        return
    output = output.resolve()  # a link stays a link
    with TemporaryDirectory(prefix=".treeport-", dir=output.parent) as folder:
        yield Path(folder, output.name)
        Path(folder, output.name).replace(output)


def _predict(given: argparse.Namespace) -> None:
    from treeport.config import require_file
    from treeport.export.predictions import holds_predictions, write_predictions
    from treeport.models.storage import open_model

    output: Path = given.output
    require_file(given.table, "The table is given as")
    model = open_model(given.model)
    if output.exists() and (output.samefile(given.table) or output.samefile(given.model)):
        raise InputError(f"{output} is an input, and would be overwritten. Give -o another name.")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"-o needs a file's name in a folder that exists, not {output}.")
    has_content = output.is_file() and output.stat().st_size
    if has_content and not given.force and not holds_predictions(output, model):
        raise InputError(
            f"{output} exists, and does not hold this model's predictions. "
            "Give -o another name, or add --force to replace it."
        )
    with _written_whole(output) as draft:
        n_rows, notes = write_predictions(
            model,
            given.table,
            draft,
            read=_read_options(given),
            labels_only=given.labels_only,
            because=not given.no_because,
            threads=usable_cores(),
            progress=lambda line: print(line, file=sys.stderr),
        )
    print(
        *(f"Warning: {note}" for note in notes),
        f"Wrote {n_rows:,} predictions to {output}.",
        sep="\n",
        file=sys.stderr,
    )


def _verify(given: argparse.Namespace) -> None:
    from treeport.config import complete, read_config
    from treeport.pipeline.verify import verify

    if not given.no_config and not given.configfile.is_file():
        raise InputError(
            f"There is no {given.configfile}. Give --configfile, or --no-config to do without."
        )
    # Without a config, an empty one still supplies the defaults.
    config = complete(
        {"data": "-", "target": "-"} if given.no_config else read_config(given.configfile)
    )
    results = given.results or Path(config["results"])
    problems = verify(
        results, None if given.no_config else config, given.against, config["checks"]["tolerance"]
    )
    if problems:
        sys.exit("\n".join([f"{results} fails:", *(f"  {problem}" for problem in problems)]))
    print(f"{results} passes.")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if arguments[:1] == ["run"] and not {"-h", "--help"} & set(arguments):
            return _run(arguments[1:])
        given = parser.parse_args(arguments)
        {"init": _init, "predict": _predict, "verify": _verify}[given.action](given)
    except InputError as error:
        sys.exit(f"Error: {error}")
    except (OSError, MemoryError) as error:
        sys.exit(f"Error: {system_failure(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
