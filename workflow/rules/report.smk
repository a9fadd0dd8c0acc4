from treeport.pipeline.steps import summaries
from treeport.runtime.manifest import write_manifest


rule report_page:
    """Write the page that tells the whole story."""
    input:
        dataset=work / "dataset.npz",
        metrics=work / "metrics.npz",
        models=expand(results / "models/{model}/model.npz", model=MODELS),
        scores=expand(work / "models/{model}/scores.npz", model=MODELS),
        explanation=expand(work / "models/{model}/explanation.npz", model=MODELS),
        figures=plan.certain_figures,
        figures_by_task=plan.figures_by_task,
    output:
        page=report(results / "report.html", caption="captions/page.rst", category="Summary"),
    log:
        logs / "report.log",
    resources:
        **RESOURCES,
    params:
        labels=settings["labels"],
        fingerprint=fingerprints.of_everything,
    run:
        launch(
            summaries.report_page,
            input,
            output,
            wildcards,
            threads,
            log,
            files=plan.result_names(),
        )


rule manifest:
    """Remove what the config no longer asks for, and record the hashes of the rest."""
    input:
        results=plan.certain_results,
        results_by_task=plan.results_by_task,
        working=plan.working_files(),
    output:
        manifest=results / "manifest.json",
    log:
        logs / "manifest.log",
    localrule: True
    resources:
        **RESOURCES,
    params:
        fingerprint=fingerprints.of_everything,
    run:
        launch(
            write_manifest,
            input,
            output,
            wildcards,
            threads,
            log,
            digests=treeport.tables.as_read(),
        )
