"""What `split.time` names, in the form that a saved model keeps."""

from typing import Annotated

from msgspec import Meta, Struct

from treeport.dataset.rows.formula_plan import PlannedFormula
from treeport.wording import joined


class TimeColumns(Struct, frozen=True, omit_defaults=True):
    """The columns or formulas that together give each row's time."""

    names: Annotated[tuple[str, ...], Meta(min_length=1)]
    formulas: dict[str, PlannedFormula] = {}  # those that it takes, in the order of computing

    @classmethod
    def of(cls, names: tuple[str, ...], formulas: dict[str, PlannedFormula]) -> "TimeColumns":
        needed = set(names)
        for name, formula in reversed(formulas.items()):
            needed.update(formula.reads if name in needed else ())
        return cls(names, {name: plan for name, plan in formulas.items() if name in needed})

    @property
    def title(self) -> str:
        return joined(self.names)

    @property
    def reads(self) -> list[str]:
        """The columns that a table needs for it."""
        inputs = (name for formula in self.formulas.values() for name in formula.reads)
        return [name for name in dict.fromkeys([*self.names, *inputs]) if name not in self.formulas]
