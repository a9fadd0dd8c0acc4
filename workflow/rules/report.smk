rule recommended_model:
    """Copy the recommended model, so that a script needs no model's name."""
    input:
        metrics=plan.metrics,
        candidates=[plan.final_model(name) for name in plan.models],
    output:
        recommended=plan.results / "model.npz",
    log:
        plan.log("recommended_model"),
    resources:
        **RESOURCES,
    params:
        key=plan.keys.everything,
    run:
        launch("summaries.copy_recommended", input, output, wildcards, threads, log)


rule recommended_predictions:
    """Copy the recommended model's predictions."""
    input:
        metrics=plan.metrics,
        candidates=[plan.shown("predictions.csv", name) for name in plan.models],
    output:
        recommended=plan.results / "predictions.csv",
    log:
        plan.log("recommended_predictions"),
    resources:
        **RESOURCES,
    params:
        key=plan.keys.everything,
    run:
        launch("summaries.copy_recommended", input, output, wildcards, threads, log)


rule report_page:
    """The page that tells the whole story."""
    input:
        dataset=plan.dataset,
        metrics=plan.metrics,
        models=plan.of_all_models("model"),
        scores=plan.of_all_models("scores"),
        explanations=plan.of_all_models("explanation"),
        figures=plan.figures,
    output:
        page=report(plan.results / "report.html", caption="captions/page.rst", category="Summary"),
    log:
        plan.log("report"),
    resources:
        **RESOURCES,
    params:
        key=plan.keys.everything,
    run:
        launch(
            "summaries.report",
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
        artifacts=plan.artifacts,
        working=plan.working_files(),
    output:
        manifest=plan.results / "manifest.json",
    log:
        plan.log("manifest"),
    localrule: True
    resources:
        **RESOURCES,
    params:
        key=plan.keys.everything,
    run:
        launch(
            "summaries.manifest",
            input,
            output,
            wildcards,
            threads,
            log,
            digests=plan.tables.as_read(),
        )
