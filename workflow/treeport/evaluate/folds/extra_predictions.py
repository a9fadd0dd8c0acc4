"""Predictions out of bag and without suspects, kept so that a new `decision` grows no trees."""

from contextlib import suppress
from dataclasses import replace

from msgspec import Struct

from treeport.errors import TooFewRows
from treeport.evaluate.folds.cross_validation import predict_fold, predict_folds
from treeport.evaluate.folds.out_of_fold import PredictedFold
from treeport.models.builder import ModelBuilder
from treeport.models.ensemble import Ensemble
from treeport.progress import portion
from treeport.trees.compiled import Array

_FOLDS_WITHOUT_SUSPECTS = 3


class WithoutSuspects(Struct):
    """The predictions of a model fitted without suspected leaks: on test rows, and on folds."""

    test: PredictedFold
    folds: list[PredictedFold | None]


class ExtraPredictions(Struct):
    out_of_bag: Array | None = None  # for each training row; NaN if every tree drew it
    without_suspects: WithoutSuspects | None = None  # None too if every column is a suspect


def _out_of_bag(builder: ModelBuilder, candidate: int, ensemble: Ensemble) -> Array | None:
    trainer, training = builder.candidates.trainers[candidate], builder.training()[1]
    # A row that is out of bag has still helped to choose the words.
    if training.splitter.are_related or builder.dataset.word_sources:
        return None
    return trainer.out_of_bag(training, ensemble, builder.threads)


def _without_suspects(builder: ModelBuilder) -> WithoutSuspects | None:
    suspects = list(builder.dataset.profile.suspects)
    dataset = replace(builder.dataset, cleaning=builder.dataset.cleaning.without(suspects))
    if not (suspects and dataset.cleaning.used):
        return None
    builder = ModelBuilder(builder.config, dataset, builder.spec.name, builder.threads)
    with portion(0.0, 0.0):
        candidate = builder.choose(dataset.train)
    folds = []
    if dataset.n_classes:
        with suppress(TooFewRows):
            splitter = dataset.splitter.take(dataset.train)
            folds = splitter.folds(_FOLDS_WITHOUT_SUSPECTS, builder.config.seed)
    with portion(0.0, len(folds) / (len(folds) + 1)):
        predicted = predict_folds(builder, folds, candidate)
    with portion(len(folds) / (len(folds) + 1), 1.0):
        test = predict_fold(builder, (dataset.train, dataset.test), candidate)
    return WithoutSuspects(test, predicted)


def extra_predictions(
    builder: ModelBuilder, candidate: int, ensemble: Ensemble
) -> ExtraPredictions:
    scored_at = 0.05 if builder.dataset.profile.suspects else 1.0
    with portion(0.0, scored_at):
        bag = _out_of_bag(builder, candidate, ensemble)
    with portion(scored_at, 1.0):
        return ExtraPredictions(bag, _without_suspects(builder))
