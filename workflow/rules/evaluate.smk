rule cross_validate:
    """Clean, search, fit and score again on a part of the outer folds."""
    input:
        dataset=plan.dataset,
    output:
        part=temp(plan.hidden("folds-{part}-of-{parts}.npz")),
    log:
        plan.log("{model}/folds-{part}-of-{parts}"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.scores,
    run:
        launch("assessment.cross_validate", input, output, wildcards, threads, log)


rule evaluate:
    """Score a model on the training and the test rows."""
    input:
        dataset=plan.dataset,
        model=plan.shown("model.npz"),
        parts=plan.fold_parts,
    output:
        scores=plan.hidden("scores.npz"),
    log:
        plan.log("{model}/evaluate"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.scores,
    run:
        launch("assessment.evaluate", input, output, wildcards, threads, log)


rule metrics:
    """Set all models beside each other and a baseline."""
    input:
        dataset=plan.dataset,
        scores=plan.of_all_models("scores"),
        fits=plan.of_all_models("fit"),
        explanations=plan.of_all_models("explanation"),
        searches=plan.searches(),
        notes=plan.prediction_notes(),
    output:
        record=plan.metrics,
        summary=plan.summary,
        metrics=report(
            plan.results / "metrics.json", caption="captions/metrics.rst", category="Summary"
        ),
    log:
        plan.log("metrics"),
    resources:
        **RESOURCES,
    params:
        key=plan.keys.everything,
    run:
        launch("summaries.metrics", input, output, wildcards, threads, log)
