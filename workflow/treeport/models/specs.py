"""The models that a config asks for, checked against their kinds."""

import math
from dataclasses import dataclass, replace
from typing import Any

from treeport.config import Config
from treeport.errors import InputError
from treeport.limits import within_limit
from treeport.models.hyperparameters import Grid, Params
from treeport.models.kinds import KINDS, Kind
from treeport.models.shape import TableShape
from treeport.schema import check


@dataclass(frozen=True)
class ModelSpec:
    name: str
    kind: Kind
    params: Params
    grid: Grid
    is_default: bool  # its parameters and grid then wait for the table's shape

    @property
    def is_searched(self) -> bool:
        return self.kind.is_searched_by_default if self.is_default else bool(self.grid)

    @property
    def is_tuned(self) -> bool:
        """Whether a step chooses its hyperparameters from a grid before it is fitted."""
        return bool(self.kind.default_search if self.is_default else self.grid)

    @property
    def n_candidates(self) -> int:
        return math.prod(map(len, self.grid.values()))

    def values_of(self, parameter: str) -> list[Any]:
        """The values that a hyperparameter has in any candidate."""
        return self.grid.get(parameter, [self.params.get(parameter)])

    def for_table(self, shape: TableShape) -> "ModelSpec":
        task = "classification" if shape.n_classes else "regression"
        applies = {
            key for key, rule in self.kind.parameters.items() if rule.get("task", task) == task
        }
        self._refuse(set(self.kind.parameters) - applies, task)
        if not (self.is_default and self.kind.default_search):
            return self
        params, grid = self.kind.default_search(shape)
        return replace(self, params=params, grid=grid)

    def _refuse(self, parameters: set[str], whom: str) -> None:
        for part, keys in (("params", self.params), ("grid", self.grid)):
            for key in sorted(parameters.intersection(keys)):
                where = f"models.{self.name}.{part}.{key}"
                raise InputError(f"`{where}` does not apply to {whom}. Remove it.")

    def _check(self) -> None:
        where, rules = f"models.{self.name}", self.kind.parameters
        of_others = {key for kind in KINDS.values() for key in kind.parameters} - set(rules)
        self._refuse(of_others, f"kind {self.kind.name}")
        rule = {"properties": rules, "additionalProperties": False}
        check(self.params, rule, f"{where}.params")
        for key, values in self.grid.items():
            for value in values:
                check({key: value}, rule, f"{where}.grid")
            if key in self.params:
                raise InputError(f"`{where}` has `{key}` in both `params` and `grid`. Remove one.")
        within_limit("candidates", self.n_candidates, f"`{where}.grid`", "Shorten its lists.")


def model_specs(config: Config) -> dict[str, ModelSpec]:
    specs = {}
    for name, given in config.models.items():
        check(given.kind, {"enum": list(KINDS)}, f"models.{name}.kind")
        specs[name] = ModelSpec(name, KINDS[given.kind], given.params, given.grid, given.is_default)
        specs[name]._check()
    return specs
