"""`treeport run`: Snakemake, with treeport's Snakefile and profile."""

import argparse
import os
from pathlib import Path

from treeport.cores import usable_cores
from treeport.errors import InputError
from treeport.paths import PROJECT, SNAKEFILE

HELP = "fit the models of ./config.yaml, and write the report"
_LIST_FLAGS = ("--config", "-C", "--configfile", "--configfiles")
_CORE_FLAGS = ("-j", "-c", "--jobs", "--cores")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "treeport run [SNAKEMAKE FLAGS] [FILES]"
    parser.description = (
        "Runs ./config.yaml on all cores. Everything after `run` goes to Snakemake, "
        "such as -n, -j2, --configfile FILE or the name of one result."
    )
    parser.allow_abbrev = False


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


def execute(given: argparse.Namespace) -> None:
    from treeport.config_file import read_config
    from treeport.runtime.workers import (
        ENVIRONMENT,
        collect_garbage_rarely,
        first_family,
        stop_first_family,
    )

    os.environ.update(ENVIRONMENT)  # before numpy is imported
    flags: list[str] = given.words

    def has(*prefixes: str) -> bool:
        return any(flag.startswith(prefixes) for flag in flags)

    where = argparse.ArgumentParser("treeport run", add_help=False, allow_abbrev=False)
    where.add_argument("-d", "--directory", type=Path)
    where.add_argument("--configfile", "--configfiles", type=Path, nargs="+", default=[])
    # Ours come last, each starting with a dash, so that none can swallow the user's file names.
    ours = ["--snakefile", SNAKEFILE]
    flags = _end_lists(flags, ours)
    places, others = where.parse_known_args(flags)
    if others and others[0].endswith((".yaml", ".yml")):
        raise InputError(f"To run another config, use `treeport run --configfile {others[0]}`.")
    folder = places.directory
    for path in filter(Path.is_file, places.configfile):  # Snakemake opens these before our rules
        read_config(path)
    if not places.configfile and not Path(folder or ".", "config.yaml").exists():
        raise InputError(
            f"There is no config.yaml {f'in {folder}' if folder else 'here'}. "
            "Make one with `treeport init TABLE --target COLUMN`."
        )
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
    collect_garbage_rarely()
    if not has("-n", "--dry", "--profile", "--executor"):
        first_family()
    try:
        from snakemake.cli import main as snakemake

        from treeport.runtime.snakemake_internals import drop_opening_lines, somewhere_to_cache

        if not has("--verbose"):
            drop_opening_lines()
        with somewhere_to_cache():
            snakemake([*flags[:end], *ours, *flags[end:]])
    finally:
        stop_first_family()
