"""Fills the templates. Everything that goes in is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from treeport import wording
from treeport.evaluate.subgroups import TITLES, measure_text
from treeport.table.labels import spoken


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
        words=wording, spoken=spoken, measure_titles=TITLES, measure_text=measure_text
    )
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
