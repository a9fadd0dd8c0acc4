"""Matches the columns that a config names to those of the table."""

from collections.abc import Sequence
from typing import NamedTuple

from treeport.cleaning.fill import Strategy
from treeport.config import Config
from treeport.dataset.rows.formula_plan import PlannedFormula, plan_formulas
from treeport.errors import InputError
from treeport.table.text.names import as_number, find_column


class Roles(NamedTuple):
    target: str
    id: str | None
    weight: str | None
    group: str | None
    time: str | None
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
    by = [column for _, column in roles.impute.values()]
    uses: dict[str, Sequence[str | None]] = {
        "id": [roles.id],
        "weight": [roles.weight],
        "split.group": [roles.group],
        "subgroups": roles.subgroups,
        "clean.drop": roles.drop,
        "clean.dummies": roles.dummies,
        "clean.impute": [*roles.impute, *by],
    }
    for key, names in uses.items():
        if roles.target in names:
            raise InputError(f"`{key}` names the target, {roles.target!r}. Remove it there.")
    of_rows = {
        "id": roles.id,
        "weight": roles.weight,
        "split.group": roles.group,
        "split.time": roles.time,
        "split.order_by": roles.order_by,
    }
    for key, name in of_rows.items():
        if name in roles.formulas:
            raise InputError(
                f"`{key}` names the formula {name!r}, but formulas are computed after the rows "
                "are split. Name a column of the table."
            )
    for first, names, second, others in (
        ("clean.drop", roles.drop, "clean.keep", roles.keep),
        ("id", [roles.id], "clean.keep", roles.keep),
        ("weight", [roles.weight], "clean.keep", roles.keep),
        ("clean.numeric", roles.numeric, "clean.categorical", roles.categorical),
        ("clean.numeric", roles.numeric, "clean.dummies", roles.dummies),
    ):
        for name in set(names) & set(others):
            raise InputError(f"{name!r} is under both `{first}` and `{second}`. Remove one.")


def find_roles(config: Config, names: Sequence[str]) -> Roles:
    clean, split = config.clean, config.split

    def one(key: str, name: object) -> str:
        return find_column(name, names, f"`{key}` names the", config.data)

    def optional(key: str, name: object) -> str | None:
        return None if name is None else one(key, name)

    def is_found(name: object) -> bool:
        """Whether it names a column that `clean.expand` may make, such as `hour of when`."""
        endings = tuple(f" {word} {own}" for own in names for word in ("of", "in"))
        return clean.expand and name not in names and str(name).endswith(endings)

    def several(key: str) -> list[str]:
        given = getattr(clean, key)
        found = (name if is_found(name) else one(f"clean.{key}", name) for name in given)
        return list(dict.fromkeys(found))

    try:
        target = one("target", config.target)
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
        time=optional("split.time", split.time),
        order_by=optional("split.order_by", split.order_by),
        subgroups=list(dict.fromkeys(one("subgroups", name) for name in config.subgroups or [])),
        drop=several("drop"),
        keep=several("keep"),
        categorical=several("categorical"),
        numeric=several("numeric"),
        dummies=several("dummies"),
        impute={
            one("clean.impute", name): (
                rule.strategy,
                optional(f"clean.impute.{name}.by", rule.by),
            )
            for name, rule in clean.impute.items()
        },
        formulas=formulas,
    )
    _refuse_clashes(roles)
    return roles
