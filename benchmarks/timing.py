"""Times contenders in turn, and prints a Markdown table a row at a time."""

import time
from collections.abc import Callable, Mapping

_SECONDS_EACH = 1.5
_MOST_ROUNDS = 300


def best_times(
    contenders: Mapping[str, Callable[[], object]], seconds_each: float = _SECONDS_EACH
) -> dict[str, float]:
    """Each one's best time. Quick ones run again, interleaved, so that noise hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for round_ in range(_MOST_ROUNDS):
        for name, work in contenders.items():
            if (
                round_ == 0
                or sum(times[name]) < seconds_each
                or (round_ < 3 and times[name][0] < 2.7 * seconds_each)
            ):
                started = time.perf_counter()
                work()
                times[name].append(time.perf_counter() - started)
    return {name: min(own) for name, own in times.items()}


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return (
        f"{seconds * scale:.3g} {unit}"
        if seconds * scale < 999
        else f"{seconds * scale:.0f} {unit}"
    )


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def speed_up(times: Mapping[str, float]) -> str:
    """Ours against the fastest of the others."""
    ratio = (
        min(seconds for name, seconds in times.items() if name != "treeport") / times["treeport"]
    )
    return f"{ratio:.{2 if ratio < 3 else 1 if ratio < 30 else 0}f}x"
