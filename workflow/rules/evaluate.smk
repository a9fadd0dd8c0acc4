rule cross_validate_part:
    """Clean, search, fit and predict again on a part of the outer folds."""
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
        key=plan.keys.folds,
    run:
        launch("assessment.cross_validate_part", input, output, wildcards, threads, log)


rule cross_validate:
    """Predict each training row with a model that was cleaned, searched and fitted without it."""
    input:
        dataset=plan.dataset,
        parts=plan.fold_parts,
    output:
        folds=plan.hidden("folds.npz"),
    log:
        plan.log("{model}/folds"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.folds,
    run:
        launch("assessment.cross_validate", input, output, wildcards, threads, log)


rule evaluate:
    """Score a model on the training and the test rows."""
    input:
        dataset=plan.dataset,
        model=plan.shown("model.npz"),
        folds=plan.hidden("folds.npz"),
        unseen=plan.hidden("unseen.npz"),
    output:
        scores=plan.hidden("scores.npz"),
    log:
        plan.log("{model}/evaluate"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.decision,
    run:
        launch("assessment.evaluate", input, output, wildcards, threads, log)


rule metrics:
    """Set all models beside each other and a baseline."""
    input:
        dataset=plan.dataset,
        scores=plan.of_all_models("scores"),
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
