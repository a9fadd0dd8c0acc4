"""Matches the columns that a config names to those of the table."""

from collections.abc import Sequence
from typing import NamedTuple

from treeport.cleaning.fill import Strategy
from treeport.config import Config
from treeport.dataset.rows.formula_plan import PlannedFormula, plan_formulas
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.errors import InputError
from treeport.table.text.names import as_number, find_column

_CLEAN_LISTS = ("drop", "keep", "categorical", "numeric", "dummies")
_NEVER_THE_TARGET = ["id", "weight", "split.group", "subgroups"]
_NEVER_THE_TARGET += ["clean.drop", "clean.dummies", "clean.impute"]
_EXCLUSIVE = [(key, "clean.keep") for key in ("clean.drop", "id", "weight")]
_EXCLUSIVE += [("clean.numeric", key) for key in ("clean.categorical", "clean.dummies")]


class Roles(NamedTuple):
    """The columns that each key of the config names, as the table spells them."""

    target: str
    id: str | None
    weight: str | None
    group: str | None
    time: TimeColumns | None
    order_by: str | None
    subgroups: list[str]
    drop: list[str]
    keep: list[str]
    categorical: list[str]
    numeric: list[str]
    dummies: list[str]
    impute: dict[str, tuple[Strategy, str | None]]  # strategy, and the column that groups it
    formulas: dict[str, PlannedFormula]

    def excluded(self) -> dict[str, str]:
        """The columns that the config itself keeps from the models, and why."""
        reasons = dict.fromkeys(self.drop, "listed under clean.drop")
        if self.group and self.group not in self.keep:
            reasons[self.group] = "it groups the rows"
        if self.weight:
            reasons[self.weight] = "the rows' weight"
        return reasons | ({self.id: "the id"} if self.id else {})


def _refuse_clashes(roles: Roles) -> None:
    named: dict[str, Sequence[str | None]] = {
        "id": [roles.id],
        "weight": [roles.weight],
        "split.group": [roles.group],
        "split.order_by": [roles.order_by],
        "subgroups": roles.subgroups,
        **{f"clean.{key}": getattr(roles, key) for key in _CLEAN_LISTS},
        "clean.impute": [*roles.impute, *(by for _, by in roles.impute.values())],
    }
    for key in _NEVER_THE_TARGET:
        if roles.target in named[key]:
            raise InputError(f"`{key}` names the target, {roles.target!r}. Remove it there.")
    for key in ("id", "weight", "split.group", "split.order_by"):
        if (name := named[key][0]) in roles.formulas:
            raise InputError(
                f"`{key}` names the formula {name!r}, but formulas are computed after the rows "
                "are split. Name a column of the table."
            )
    for first, second in _EXCLUSIVE:
        for name in set(named[first]) & set(named[second]):
            raise InputError(f"{name!r} is under both `{first}` and `{second}`. Remove one.")


def find_roles(config: Config, names: Sequence[str]) -> Roles:
    clean, split = config.clean, config.split

    def required(key: str, name: object) -> str:
        return find_column(name, names, f"`{key}` names the", config.data)

    def optional(key: str, name: object) -> str | None:
        return None if name is None else required(key, name)

    def may_be_derived(name: object) -> bool:
        """Whether it names a column that `clean.expand` may make, such as `hour of when`."""
        endings = tuple(f" {word} {column}" for column in names for word in ("of", "in"))
        return clean.expand and name not in names and str(name).endswith(endings)

    def several(key: str) -> list[str]:
        given, key = getattr(clean, key), f"clean.{key}"
        columns = (name if may_be_derived(name) else required(key, name) for name in given)
        return list(dict.fromkeys(columns))

    def imputed(name: str) -> tuple[str, tuple[Strategy, str | None]]:
        column, rule = required("clean.impute", name), clean.impute[name]
        return column, (rule.strategy, optional(f"clean.impute.{name}.by", rule.by))

    def time_columns() -> TimeColumns | None:
        if split.time is None:
            return None
        given = split.time if isinstance(split.time, list) else [split.time]
        found = dict.fromkeys(required("split.time", name) for name in given)
        return TimeColumns.of(tuple(found), formulas)

    try:
        target = required("target", config.target)
    except InputError as error:
        may_lack_header = config.header and any(as_number(name) is not None for name in names)
        hint = " If it has no header, use --no-header or `header: false`." * may_lack_header
        raise InputError(f"{error}{hint}") from None
    formulas = plan_formulas(config, names, target)
    names = [*names, *formulas]
    roles = Roles(
        target=target,
        id=optional("id", config.id),
        weight=optional("weight", config.weight),
        group=optional("split.group", split.group),
        time=time_columns(),
        order_by=optional("split.order_by", split.order_by),
        subgroups=[*dict.fromkeys(required("subgroups", name) for name in config.subgroups or [])],
        drop=several("drop"),
        keep=several("keep"),
        categorical=several("categorical"),
        numeric=several("numeric"),
        dummies=several("dummies"),
        impute=dict(map(imputed, clean.impute)),
        formulas=formulas,
    )
    _refuse_clashes(roles)
    return roles
