"""Which scores a regression gets. They follow its loss."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

LossMetric = Literal["mae", "poisson_deviance", "gamma_deviance", "tweedie_deviance", "pinball"]
METRIC_OF_LOSS: dict[object, LossMetric] = {
    "absolute_error": "mae",
    "poisson": "poisson_deviance",
    "gamma": "gamma_deviance",
    "tweedie": "tweedie_deviance",
    "quantile": "pinball",
}
IN_THE_TARGETS_UNITS = ("rmse", *METRIC_OF_LOSS.values(), "value")  # or in a power of them
MEDIAN, USUAL_POWER = 0.5, 1.5
PROPORTION_BELOW = "proportion_below"  # of the rows whose value is at most the prediction


class Scoring(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The default is that of squared error. Classes take no notice of it."""

    loss: LossMetric | Literal["rmse"] = "rmse"  # what the predictions should minimise
    others: tuple[LossMetric, ...] = ()  # the losses that are scored too
    quantile: Annotated[float, Meta(gt=0, lt=1)] = MEDIAN  # of the pinball loss
    power: Annotated[float, Meta(gt=1, lt=2)] = USUAL_POWER  # of the Tweedie deviance
    is_mostly_zero: bool = False  # the target is, so ranking rows says more than their errors

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "Scoring":
        """The scoring that suits a model with these hyperparameters."""
        loss = METRIC_OF_LOSS.get(params.get("loss"))
        return cls(
            loss or "rmse",
            quantile=params.get("quantile") or MEDIAN,
            power=params.get("power") or USUAL_POWER,
        )

    @property
    def losses(self) -> list[LossMetric]:
        """All but RMSE. The first is the one that `deviance_explained` refers to."""
        return [loss for loss in dict.fromkeys((self.loss, *self.others)) if loss != "rmse"]

    @property
    def metrics(self) -> list[str]:
        explained = ["deviance_explained"] if self.losses else []
        return list(dict.fromkeys(["rmse", "mae", "r2", *self.losses, *explained, "gini"]))

    def deviance_power(self, loss: str) -> float | None:
        """The place of a deviance in the Tweedie family, or None for another loss."""
        powers = {"poisson_deviance": 1.0, "tweedie_deviance": self.power, "gamma_deviance": 2.0}
        return powers.get(loss)

    def level_for(self, loss: str) -> float | None:
        """The quantile that minimises a loss, or None if the mean does."""
        return {"mae": MEDIAN, "pinball": self.quantile}.get(loss)

    @property
    def level(self) -> float | None:
        return self.level_for(self.loss)

    @property
    def skill(self) -> str:
        """The score that shows best whether predictions beat guessing."""
        if self.is_mostly_zero and self.level is None:
            return "gini"
        return "r2" if self.loss == "rmse" else "deviance_explained"


SQUARED_ERROR = Scoring()
