"""How later rows are scored: by one model's settings, or by those that two models can share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from treeport.dataset.rows.time_columns import TimeColumns
from treeport.errors import InputError, listed
from treeport.evaluate.scoring.model_scores import scoring_of_saved
from treeport.models.fitted.model import Model
from treeport.scores.scoring import Scoring
from treeport.table.columns.column import BOOLEAN, Column
from treeport.table.text.names import header_key, truth_key
from treeport.trees.compiled import Array
from treeport.trees.nodes import UNSEEN
from treeport.wording import metric_title


def _in_any_spelling(target: Column) -> Column:
    """Classes such as 0 and 1 may come as no and yes, and any label may end in a full stop."""
    if sorted(map(truth_key, target.levels)) == ["false", "true"]:
        target = replace(target, kind=BOOLEAN)
    return replace(target, style=target.style or "label") if target.has_levels else target


def class_codes(labels: tuple[str, ...], target: Column) -> Array:
    """The index of each label among the target's classes, or UNSEEN."""
    return np.array([target.code_of(label) for label in labels], np.intp)


class ScoringRules(NamedTuple):
    target: Column
    scoring: Scoring
    values: list[list[float]] | None
    group: str | None = None
    time: TimeColumns | None = None
    weight: str | None = None
    positive: int | None = None
    seed: int = 0
    subject: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Model) -> "ScoringRules":
        known = _in_any_spelling(model.target), scoring_of_saved(model), model.decision.values
        if not (origin := model.origin):
            return cls(*known)
        columns = origin.group, origin.time, origin.weight
        return cls(*known, *columns, origin.positive, origin.seed, origin.subject)

    @property
    def time_columns(self) -> list[str]:
        return self.time.reads if self.time else []

    def for_classes(self, target: Column) -> "ScoringRules":
        """These rules for a target with the same classes in another order, or with more."""
        codes = class_codes(self.target.levels, target)
        if sorted(codes) != list(range(len(target.levels))):
            return self._replace(target=target, positive=None, values=None)
        order = np.ix_(np.argsort(codes), np.argsort(codes))
        return self._replace(
            target=target,
            positive=None if self.positive is None else int(codes[self.positive]),
            values=self.values and np.array(self.values)[order].tolist(),
        )


def _task(target: Column) -> str:
    return f"the classes {listed(target.levels)}" if target.has_levels else f"a {target.kind}"


def _shared_target(old: Column, new: Column, name: str | None) -> Column:
    """The new model's target, with any classes that only the old one has."""
    if name is None and header_key(old.name) != header_key(new.name):
        raise InputError(
            f"The old model predicts {old.name!r} and the new one {new.name!r}, so they cannot be "
            "compared. If those are two names for one outcome, give its column with --target."
        )
    if old.kind == BOOLEAN and new.has_levels:
        new = replace(new, kind=BOOLEAN)
    only_old = [label for label in old.levels if new.code_of(label) == UNSEEN]
    n_shared = len(old.levels) - len(only_old)
    if n_shared < 2 if old.has_levels else old.kind != new.kind:
        raise InputError(
            f"The old model predicts {_task(old)} and the new one {_task(new)}, so they cannot be "
            "compared. Train both with the same `task`, on a target that is written the same way."
        )
    return replace(new, name=name or new.name, levels=(*new.levels, *only_old))


def _shared_scoring(old: Scoring, new: Scoring) -> Scoring:
    """The losses of both, led by the new model's unless that is squared error."""
    losses = list(dict.fromkeys((*new.losses, *old.losses)))
    loss = old.loss if new.loss == "rmse" else new.loss
    return structs.replace(
        new,
        loss=loss,
        others=tuple(other for other in losses if other != loss),
        quantile=(new if "pinball" in new.losses else old).quantile,
        power=(new if "tweedie_deviance" in new.losses else old).power,
    )


def _loss_title(scoring: Scoring) -> str:
    setting = {"pinball": scoring.quantile, "tweedie_deviance": scoring.power}.get(scoring.loss)
    return metric_title(scoring.loss) + (f" ({setting:g})" if setting else "")


def _disagreements(old: ScoringRules, new: ScoringRules) -> list[str]:
    """Where the old model is scored otherwise than it was in its own run."""
    notes = []
    if new.weight and old.weight != new.weight:
        notes.append(f"Both models' scores are weighted by {new.weight}, as the new one's were.")
    elif old.weight and not new.weight:
        notes.append(f"Both models' scores are weighted by {old.weight}, as the old one's were.")
    if new.positive is not None and old.positive not in (None, new.positive):
        notes.append(
            f"The models have different positive classes. Both are scored with the new one's, "
            f"{new.target.levels[new.positive]!r}."
        )
    if old.values and new.values and old.values != new.values:
        notes.append("The models have different `decision.values`. Both are scored by the new.")
    if (before := _loss_title(old.scoring)) != (after := _loss_title(new.scoring)):
        shared = _loss_title(_shared_scoring(old.scoring, new.scoring))
        notes.append(
            f"The old model was made for {before} and the new one for {after}. Scoring both by "
            f"{shared} favours the one that was made for it."
        )
    return notes


def shared_rules(old: Model, new: Model, target: str | None) -> tuple[ScoringRules, list[str]]:
    """The new model's rules, and the old one's where it has none, with notes on what differs."""
    own = ScoringRules.of(old), ScoringRules.of(new)
    column = _shared_target(own[0].target, own[1].target, target)
    before, after = (rules.for_classes(column) for rules in own)
    unset = {name: getattr(before, name) for name, kept in after._asdict().items() if kept is None}
    unset["subject"] = (after if after.time else before).subject  # it goes with the time
    scoring = _shared_scoring(before.scoring, after.scoring)
    return after._replace(scoring=scoring, **unset), _disagreements(before, after)
