"""Runs the chosen groups, and prints their tables as Markdown."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    arena,
    boosting,
    busy,
    commands,
    coverage,
    decisions,
    default_runs,
    drift,
    forests,
    later_dates,
    paired,
    quality,
    recommendation,
    scorecards,
    trees,
)
from benchmarks.peers import FORESTS, THREADS

SPEED = [
    forests.forests,
    trees.trees,
    trees.search,
    trees.explanations,
    forests.memory,
    boosting.boosting,
    boosting.boosting_memory,
    busy.busy,
    commands.titanic,
    commands.scaling,
]
CHECKS = [
    commands.tenfold,
    default_runs.default_runs,
    arena.arena,
    arena.further,
    scorecards.scorecards,
    scorecards.ebm,
    quality.quality,
    recommendation.recommendation,
    coverage.coverage,
    paired.paired,
    decisions.ranges,
    decisions.cutoffs,
    later_dates.later_dates,
    drift.drift,
]
GROUPS = {group.__name__: group for group in [*SPEED, *CHECKS]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", help=f"of {', '.join(GROUPS)}; default: those that measure speed"
    )
    parser.add_argument("--seed", type=int, default=0, help="draws other tables, of other sizes")
    parser.add_argument(
        "--million",
        action="store_true",
        help="add the slowest rows: a million, and the large search",
    )
    parser.add_argument(
        "--table", action="append", default=[], metavar="FILE:TARGET", help="add a real table"
    )
    parser.add_argument(
        "--against", type=Path, metavar="PATH", help="a checkout whose default runs to time too"
    )
    parser.add_argument("--native", action="store_true", help="use AVX-512, if there is any")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    print(f"{THREADS} threads, seed {options.seed}, with {', '.join(FORESTS)}")
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for group in [GROUPS[name] for name in options.groups] or SPEED:
            group(options)


if __name__ == "__main__":
    main()
