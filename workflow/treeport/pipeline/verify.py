"""The gate: are these results whole, current and good enough?"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from treeport.config import TABLES, Checks, Config, require_table
from treeport.digests import file_digest, plain, read_json, table_digest
from treeport.errors import InputError, suggestion
from treeport.scores.scoring import IN_THE_TARGETS_UNITS

Data = dict[str, Any]
_SIDES = ("train", "test", "cv", "without_suspects")


def _read(path: Path, *keys: str) -> Data:
    try:
        data = read_json(path)
        if all(isinstance(data[key], dict) for key in keys):
            return data
    except FileNotFoundError:
        raise InputError(f"{path} is missing. A run that has finished writes it.") from None
    except (ValueError, LookupError, TypeError):
        pass
    raise InputError(f"{path} is damaged, or is not from treeport.")


def _artifacts(results: Path, manifest: Data) -> Iterator[str]:
    for name, sha256 in manifest["artifacts"].items():
        if not (results / name).is_file():
            yield f"{results / name} is missing."
        elif file_digest(results / name) != sha256:
            yield f"{results / name} was altered after the run."
    if "metrics.json" not in manifest["artifacts"]:
        yield f"{results / 'manifest.json'} was altered: it does not list metrics.json."
    for path in sorted(results.glob("models/*/model*.npz")):
        if path.relative_to(results).as_posix() not in manifest["artifacts"]:
            yield f"{path} is not part of this run."


def _differences(old: Any, new: Any, where: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{where}.{key}".lstrip("."))
        if list(old) != list(new) and set(old) == set(new) and where == "models":
            yield "`models` are in another order"
    elif old != new or type(old) is not type(new):
        yield (
            f"`{where}` was {'not set' if old is None else old} and is "
            f"{'not set' if new is None else new}"
        )


def _sources(manifest: Data, config: Config) -> Iterator[str]:
    for key in TABLES:
        before = manifest["inputs"].get(key, {}).get("sha256")
        if table := config.tables.get(key):
            require_table(table, f"`{key}` names")
            if table_digest(table) != before:
                now = f"{table} is not the file that the run read"
                yield f"The results were made from other data (`{key}`): {now}."
        elif before:
            yield f"The results were made from other data (`{key}`): it is no longer set."
    for difference in _differences(manifest["config"], plain(config.portable()), ""):
        yield f"The results were made from another config: {difference}."


def _scores(metrics: Data) -> dict[str, float | None]:
    """Every score, by a key such as forest.test.auc or forest.test.auc.low."""
    return {
        f"{name}.{side}.{metric}{'' if end == 'value' else f'.{end}'}": value
        for name, model in metrics["models"].items()
        for side in _SIDES
        for metric, score in model.get(side, {}).items()
        for end, value in score.items()
    }


def _checks(metrics: Data, checks: Checks) -> Iterator[str]:
    scores = _scores(metrics)
    for kind, bounds, sign, word in (
        ("at_least", checks.at_least, 1, "below the floor"),
        ("at_most", checks.at_most, -1, "above the ceiling"),
    ):
        for key, bound in bounds.items():
            keys = [key] if key in scores else [f"{name}.{key}" for name in metrics["models"]]
            if keys[0] not in scores:
                short = [
                    one.removeprefix(f"{name}.") for name in metrics["models"] for one in scores
                ]
                yield f"`checks.{kind}` names {key}, which is not a score. {suggestion(key, short)}"
                continue
            for one in keys:
                if (value := scores[one]) is None or sign * value < sign * bound:
                    yield (
                        f"{one} is {'undefined' if value is None else f'{value:.6g}'}, "
                        f"{word} of {bound}."
                    )
    if checks.no_suspects:
        yield from (
            f"{name} is a suspect: {reason}." for name, reason in metrics["suspects"].items()
        )


def _against(metrics: Data, path: Path, tolerance: float) -> Iterator[str]:
    baseline = _read(path, "models", "rows", "left_out", "suspects")
    try:
        old, new = _scores(baseline), _scores(metrics)
    except AttributeError:
        raise InputError(f"{path} is not a metrics.json from treeport.") from None
    if (before := baseline.get("recommended")) not in (None, metrics["recommended"]):
        yield f"The recommended model is {metrics['recommended']}, but {before} in {path}."
    for part in ("models", "left_out", "suspects"):
        for name in sorted(baseline[part].keys() ^ metrics[part].keys()):
            yield (
                f"{name} is under `{part}` "
                f"{'only' if name in baseline[part] else 'now, but not'} in {path}."
            )
    for key, before in old.items():
        if key.endswith((".low", ".high")) or key.rsplit(".", 2)[0] not in metrics["models"]:
            continue
        after = new.get(key)
        if before is None or after is None:
            moved = before != after
        else:
            moved = abs(after - before) > tolerance * (
                abs(before) if key.endswith(IN_THE_TARGETS_UNITS) else 1
            )
        if moved:
            yield f"{key} is {after}, but {before} in {path}; the tolerance is {tolerance}."


def verify(
    results: Path, config: Config | None, against: Path | None, tolerance: float
) -> list[str]:
    """What is wrong. Without a config, only the artifacts and the baseline are looked at."""
    manifest = _read(results / "manifest.json", "artifacts", "inputs", "config")
    problems = list(_artifacts(results, manifest))
    sound = not any("metrics.json" in problem for problem in problems)
    if config:
        problems += _sources(manifest, config)
    if sound:
        metrics = _read(results / "metrics.json", "models")
        problems += _checks(metrics, config.checks) if config else []
        problems += _against(metrics, against, tolerance) if against else []
    return problems
