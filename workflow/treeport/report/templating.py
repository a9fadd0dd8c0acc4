"""Fills the templates. Everything that goes in is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from treeport import wording
from treeport.evaluate.scoring.subgroups import TITLES, measure_text
from treeport.limits import FEWEST_ROWS
from treeport.models.fitted.ranges import COVERAGE
from treeport.report.sentences.counts import class_title
from treeport.report.sentences.regression import guess_title, ranks_rows
from treeport.report.sentences.rivals import rival_title
from treeport.trees.nodes import UNSEEN


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("treeport.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        words=wording,
        class_title=class_title,
        guess_title=guess_title,
        ranks_rows=ranks_rows,
        rival_title=rival_title,
        measure_text=measure_text,
        prefixed=lambda prefix, texts: [prefix + text for text in texts],
        zip=zip,
        COVERAGE=COVERAGE,
        FEWEST_ROWS=FEWEST_ROWS,
        UNSEEN=UNSEEN,
    )
    environment.filters.update(
        measure_title=TITLES.get,
        metric_title=wording.metric_title,
        sentence_case=wording.sentence_case,
        thousands="{:,}".format,
    )
    environment.globals["parts"] = environment.get_template("frame/parts.html").module
    return environment


def compile_templates() -> None:
    """Ahead of their use, since the page is a run's last step and no other can run beside it."""
    for template in _environment().list_templates():
        _environment().get_template(template)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
