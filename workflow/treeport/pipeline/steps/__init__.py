"""One function for each rule: it reads the files of its job, and writes the others."""

from types import ModuleType


def step_module(name: str) -> ModuleType:
    """Only the one that is asked for is imported, since each needs other large libraries."""
    match name:
        case "data":
            import treeport.pipeline.steps.data as module
        case "training":
            import treeport.pipeline.steps.training as module  # type: ignore[no-redef]
        case "assessment":
            import treeport.pipeline.steps.assessment as module  # type: ignore[no-redef]
        case "pictures":
            import treeport.pipeline.steps.pictures as module  # type: ignore[no-redef]
        case "texts":
            import treeport.pipeline.steps.texts as module  # type: ignore[no-redef]
        case "summaries":
            import treeport.pipeline.steps.summaries as module  # type: ignore[no-redef]
    return module
