"""report.html: one file that needs no network."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup
from PIL import Image

from treeport import __version__
from treeport.models.model import Model
from treeport.explain.conditions import Paths
from treeport.report.findings import findings
from treeport.report.fonts import with_glyphs
from treeport.report.form import form_data
from treeport.explain.rules import fill_notes
from treeport.report.style import SHARPNESS
from treeport.report.templating import render
from treeport.report.tree_layout import boxes_of, lay_out
from treeport.report.tree_picture import as_svg


def embedded(path: Path) -> dict[str, Any]:
    with Image.open(path) as image:
        width, height = (round(side / SHARPNESS) for side in image.size)
    source = "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
    return {"source": source, "width": width, "height": height}


def tree_title(name: str, model: Model) -> str:
    return (
        f"{name}: {model.target.name}"
        if model.is_classifier
        else f"{name}: mean {model.target.name}"
    )


def tree_section(name: str, model: Model, classes: list[str]) -> dict[str, Any]:
    paths, title = Paths(model), tree_title(name, model)
    whole, folded = (boxes_of(paths, classes, fold) for fold in (False, True))
    pictures = (
        [whole] if [box.node for box in whole] == [box.node for box in folded] else [whole, folded]
    )
    return {
        "pictures": [Markup(as_svg(lay_out(boxes, title), alone=False)) for boxes in pictures],
        "is_cut": any(box.hides for box in whole),
        "form": form_data(paths, classes),
    }


def page(
    metrics: Mapping[str, Any], models: Mapping[str, Model], classes: list[str], **parts: Any
) -> str:
    trees = {
        name: tree_section(name, model, classes)
        for name, model in models.items()
        if model.kind != "forest"
    }
    text = render(
        "page.html",
        metrics=metrics,
        classes=classes,
        findings=findings(metrics, classes),
        fills=fill_notes(next(iter(models.values()))),
        trees=trees,
        version=__version__,
        **parts,
    )
    return with_glyphs(text)
