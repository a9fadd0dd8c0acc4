"""The scores by which a config's models are searched and compared. They follow the losses."""

from msgspec import structs

from treeport.config import Config
from treeport.errors import InputError
from treeport.models.specs import ModelSpec, model_specs
from treeport.scores.scoring import METRIC_OF_LOSS, SQUARED_ERROR, Scoring

SETTING_OF_LOSS: dict[object, str] = {"pinball": "quantile", "tweedie_deviance": "power"}


def _own_scoring(spec: ModelSpec) -> Scoring:
    """What a grid varies cannot judge its candidates, so only the fixed settings count."""
    fixed = {key: values[0] for key, values in spec.grid.items() if len(values) == 1}
    return Scoring.of(spec.params | fixed)


def shared_scoring(config: Config) -> Scoring:
    """The scoring on which all the models are compared, as far as the config tells."""
    own = list(dict.fromkeys(map(_own_scoring, model_specs(config).values())))
    asked = [loss for loss in METRIC_OF_LOSS.values() if loss == config.search.metric]
    losses = (*asked, *(scoring.loss for scoring in own if scoring.loss != "rmse"))
    shared = own[0] if len(own) == 1 else SQUARED_ERROR
    for loss, key in SETTING_OF_LOSS.items():
        settings = [getattr(scoring, key) for scoring in own if scoring.loss == loss]
        if loss in asked and len(settings) > 1:
            raise InputError(
                f"`search.metric: {loss}` cannot compare models that differ in `{key}`. Remove "
                "it, and each model is searched by its own loss."
            )
        shared = structs.replace(shared, **{key: settings[0]}) if settings else shared
    # MAE is often asked for only because it is easy to read, of models that predict the mean.
    loss = asked[0] if asked and asked != ["mae"] else shared.loss
    others = tuple(other for other in dict.fromkeys(losses) if other not in (loss, "mae"))
    return structs.replace(shared, loss=loss, others=others)


def scoring_of_model(shared: Scoring, spec: ModelSpec) -> Scoring:
    """The shared scores, led by the model's own loss if it has one."""
    own = _own_scoring(spec)
    if own.loss == "rmse":
        return shared
    key = SETTING_OF_LOSS.get(own.loss)
    others = tuple(loss for loss in shared.losses if loss != own.loss)
    setting = {key: getattr(own, key)} if key else {}
    return structs.replace(shared, loss=own.loss, others=others, **setting)
