"""Steps that draw."""

from typing import Any

from matplotlib.figure import Figure

from treeport.digests import read_json
from treeport.errors import InputError
from treeport.models.storage import load
from treeport.report import column_figures, score_figures
from treeport.explain.conditions import Paths
from treeport.report.page import tree_title
from treeport.report.style import save
from treeport.report.tree_layout import boxes_of, lay_out
from treeport.report.tree_picture import as_dot, as_figure, as_svg
from treeport.pipeline.job import Job
from treeport.table.columns import Column
from treeport.wording import class_names, spoken

_DOT_LEAVES = 1000


def _shown_names(job: Job, facts: dict[str, Any]) -> dict[int, str]:
    names = class_names(facts["classes"], job.config["labels"])
    return {label: spoken(names[label], facts["target"]) for label in facts["shown_classes"]}


def _does_not_apply(job: Job) -> InputError:
    name = job.outputs["figure"].name
    return InputError(f"{name} does not apply here. Run without a file name to get all that do.")


def _of_columns(job: Job, facts: dict[str, Any], found: dict[str, Any]) -> Figure:
    kind, shown = job.wildcards["figure"], _shown_names(job, facts)
    if kind == "importance":
        return column_figures.importance(job.model, found["importance"], bool(shown))
    columns = list(map(Column.from_json, found["columns"]))
    quantity = (
        f"share of {next(iter(shown.values()))}"
        if len(shown) == 1
        else "share"
        if shown
        else facts["target"]
    )
    if kind == "shap":
        effect_on = (
            "the share of the predicted class"
            if len(shown) > 1
            else "the " * bool(shown) + quantity
        )
        return column_figures.beeswarm(job.model, found["swarm"], columns, effect_on)
    quantity = quantity[0].upper() + quantity[1:] if shown else quantity
    return column_figures.dependence(found["dependence"], columns, shown or {0: ""}, quantity)


def _of_model(job: Job, facts: dict[str, Any], found: dict[str, Any]) -> Figure:
    match job.wildcards["figure"]:
        case "roc" if "curves" in found:
            return score_figures.roc(
                job.model, found["curves"], list(_shown_names(job, facts).values())
            )
        case "predicted" if "dots" in found:
            return score_figures.predicted(job.model, found["dots"], facts["target"])
        case "pruning" if found["curve"]:
            return score_figures.pruning(
                job.model, found["curve"], found["pruning"], bool(facts["classes"])
            )
        case "search":
            return score_figures.search(job.model, found)
        case "importance" | "shap" | "dependence":
            return _of_columns(job, facts, found)
    raise _does_not_apply(job)


def draw(job: Job) -> None:
    facts, found = read_json(job.input("facts")), read_json(job.input("source"))
    save(_of_model(job, facts, found), job.outputs["figure"])


def draw_curves(job: Job) -> None:
    facts = read_json(job.input("facts"))
    if not facts["classes"]:
        raise _does_not_apply(job)
    by_model = dict(zip(job.config["models"], map(read_json, job.inputs["scores"]), strict=True))
    figure = {
        "roc": score_figures.roc_of_all,
        "precision_recall": score_figures.precision_recall,
        "calibration": score_figures.calibration,
    }[job.wildcards["figure"]]
    save(figure(by_model, list(_shown_names(job, facts).values())), job.outputs["figure"])


def draw_comparison(job: Job) -> None:
    save(score_figures.comparison(read_json(job.input("metrics"))), job.outputs["figure"])


def draw_tree(job: Job) -> None:
    model = load(job.input("model"))
    paths, title = Paths(model), tree_title(job.model, model)
    names = class_names(model.target.levels, job.config["labels"])
    picture = lay_out(boxes_of(paths, names), title)
    save(as_figure(picture), job.outputs["png"])
    job.outputs["svg"].write_bytes(as_svg(picture).encode())
    whole = boxes_of(paths, names, most_leaves=_DOT_LEAVES, most_depth=100)
    job.outputs["dot"].write_bytes(as_dot(whole, title).encode())
