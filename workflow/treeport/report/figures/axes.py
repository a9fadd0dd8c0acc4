"""matplotlib's axes, with quicker ticks.

matplotlib makes five artists for each tick, which is a third of a figure's cost. When a run saves
a figure, one tick is moved along the axis instead. Any other drawing is left to matplotlib.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.ticker import FixedFormatter, FixedLocator

from treeport.report.figures.renderer import Renderer

_ROUNDING = 1e-10  # of an axis's length
_SLANT = 30


class _QuickAxis(Axis):
    """For an axis without minor ticks, whose label has been given its place."""

    def set_clip_path(self, path: Any, transform: Any = None) -> None:
        """Straight grid lines need none, and it would make ticks."""

    def draw(self, renderer: Any) -> None:
        places, formatter = list(self.get_majorticklocs()), self.get_major_formatter()
        texts, [tick] = formatter.format_ticks(places), self.get_major_ticks(1)
        if not isinstance(renderer, Renderer) or formatter.get_offset():
            super().draw(renderer)
            return
        low, high = sorted(self.get_view_interval())
        margin = _ROUNDING * (high - low)
        for place, text in zip(places, texts, strict=True):
            if low - margin <= place <= high + margin:
                tick.update_position(place)
                tick.label1.set_text(text)
                tick.draw(renderer)
        self.label.draw(renderer)


class _QuickXAxis(_QuickAxis, XAxis):
    pass


class _QuickYAxis(_QuickAxis, YAxis):
    pass


class QuickAxes(Axes):
    def _init_axis(self) -> None:
        self.xaxis, self.yaxis = _QuickXAxis(self, clear=False), _QuickYAxis(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.xaxis if side in ("bottom", "top") else self.yaxis)


def place_ticks(
    axis: Axis,
    places: Iterable[float],
    labels: Sequence[str] | None = None,
    size: float | None = None,
    is_slanted: bool = False,
) -> None:
    """As `set_ticks`, which would make each tick's artists."""
    axis.set_major_locator(FixedLocator(list(places)))
    if labels is not None:
        axis.set_major_formatter(FixedFormatter(labels))
    if size:
        axis.set_tick_params(labelsize=size)
    if is_slanted:
        axis.set_tick_params(labelrotation=_SLANT, labelrotation_mode="xtick")
