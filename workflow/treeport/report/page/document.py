"""report.html: one file that needs no network."""

import base64
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from treeport import __version__
from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.evaluate.scoring.error_spread import error_spread
from treeport.evaluate.scoring.evaluation import Evaluation
from treeport.evaluate.summary.metrics import Metrics
from treeport.evaluate.summary.recommendation import Leaderboard
from treeport.explain.explanation import Explanation
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.model import Model
from treeport.report.figures.fonts import with_glyphs
from treeport.report.figures.style import SHARPNESS
from treeport.report.form.try_row import MOST_PAGE_BYTES, forms
from treeport.report.page.class_table import class_table
from treeport.report.page.drivers import drivers
from treeport.report.page.files import linked_files
from treeport.report.page.headline import headline
from treeport.report.page.rule_table import rule_table
from treeport.report.page.slider import slider
from treeport.report.scorecard.card import card
from treeport.report.sentences.answer import answer
from treeport.report.sentences.cautions import cautions
from treeport.report.sentences.counts import known_rows
from treeport.report.sentences.findings import findings, range_coverage, value_of_acting
from treeport.report.templating import render
from treeport.report.tree.view import tree_view
from treeport.table.text.labels import class_names, spoken_classes


class EmbeddedImage(NamedTuple):
    source: str
    width: int
    height: int


class ModelSection(NamedTuple):
    model: Model
    evaluation: Evaluation
    explanation: Explanation
    images: dict[str, EmbeddedImage]


def embedded_images(paths: Iterable[Path]) -> dict[str, EmbeddedImage]:
    images = {}
    for path in paths:
        with Image.open(path) as image:
            width, height = (round(side / SHARPNESS) for side in image.size)
        source = "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
        images[path.stem] = EmbeddedImage(source, width, height)
    return images


def render_page(
    config: Config,
    metrics: Metrics,
    dataset: Dataset,
    sections: Mapping[str, ModelSection],
    images: dict[str, EmbeddedImage],
    files: Iterable[str],
) -> str:
    """`files` are the run's other results, by their paths from the page."""
    profile, classes = dataset.profile, class_names(metrics.classes, config.labels)
    shown = spoken_classes(classes, profile.shown_classes, metrics.target)
    recommended = sections[metrics.recommended]
    leaderboard, training = Leaderboard.of(metrics), dataset.values[: dataset.n_train]
    tree = leaderboard.with_rules(metrics.recommended)
    top_columns = [curve.column.name for curve in recommended.explanation.dependence]
    trees = {
        name: tree_view(name, TreeReader(section.model), classes)
        for name, section in sections.items()
        if section.model.kind.has_rules
    }
    cards = {
        name: card(name, section.model, classes, training)
        for name, section in sections.items()
        if section.model.kind.has_points
    }
    cleaning = next(iter(sections.values())).model.cleaning
    fill_in = partial(
        render,
        "frame/page.html",
        config=config,
        source=Path(config.data).name,
        metrics=metrics,
        profile=profile,
        classes=classes,
        shown=shown,
        answer=answer(metrics, classes),
        headline=headline(metrics, classes),
        findings=findings(metrics, classes),
        value_of_acting=value_of_acting(metrics, classes),
        range_coverage=range_coverage(metrics),
        cautions=cautions(metrics, profile),
        drivers=drivers(recommended.explanation, metrics.target, shown),
        rules=rule_table(tree, sections[tree].model, dataset, classes) if tree else None,
        known_rows=known_rows(metrics),
        class_table=class_table,
        slider=slider(recommended.evaluation.cutoffs, shown),
        errors=None if classes else error_spread(recommended.model, dataset, top_columns),
        files=linked_files(files),
        cleaning=[transform.describe(cleaning.columns) for transform in cleaning.transforms],
        sections=sections,
        trees=trees,
        cards=cards,
        scorecard=leaderboard.with_points(metrics.recommended),
        images=images,
        version=__version__,
    )
    models = {name: section.model for name, section in sections.items()}
    for form in forms(models, metrics.recommended, tree, classes, training):
        text = with_glyphs(fill_in(form=form))
        if len(text.encode()) < MOST_PAGE_BYTES:
            break
    return text
