from treeport.pipeline.steps import assessment, pictures, summaries


rule cross_validate:
    """Predict each training row with a model that was cleaned, tuned and fitted without it."""
    input:
        dataset=work / "dataset.npz",
        parts=plan.fold_parts,
    output:
        folds=work / "models/{model}/folds.npz",
    log:
        logs / "{model}/folds.log",
    priority: slowest_first
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        cv=settings["cv"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(assessment.cross_validate, input, output, wildcards, threads, log)


rule cross_validate_part:
    """On a cluster: do the same on a part of the folds."""
    input:
        dataset=work / "dataset.npz",
    output:
        part=temp(work / "models/{model}/folds-{part}-of-{parts}.npz"),
    log:
        logs / "{model}/folds-{part}-of-{parts}.log",
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        cv=settings["cv"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(assessment.cross_validate_part, input, output, wildcards, threads, log)


rule evaluate:
    """Score a model on the training rows, the folds and the test rows, with intervals."""
    input:
        dataset=work / "dataset.npz",
        model=results / "models/{model}/model.npz",
        folds=work / "models/{model}/folds.npz",
        extra_predictions=work / "models/{model}/extra_predictions.npz",
    output:
        scores=work / "models/{model}/scores.npz",
    log:
        logs / "{model}/evaluate.log",
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        cv=settings["cv"],
        decision=settings["decision"],
        scoring=settings["scoring"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(assessment.evaluate, input, output, wildcards, threads, log)


rule baselines:
    """Score a linear model, and with a split in time the naive forecast, on the same rows."""
    input:
        dataset=work / "dataset.npz",
    output:
        baselines=work / "baselines.npz",
    log:
        logs / "baselines.log",
    resources:
        **RESOURCES,
    params:
        cv=settings["cv"],
        decision=settings["decision"],
        scoring=settings["scoring"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(assessment.baselines, input, output, wildcards, threads, log)


rule draw_roc:
    """Plot a model's ROC curve on the test rows, with its AUC."""
    input:
        profile=work / "profile.npz",
        scores=work / "models/{model}/scores.npz",
    output:
        png=report(results / "models/{model}/roc.png", caption="captions/roc.rst", **OF_A_MODEL),
    log:
        logs / "{model}/draw_roc.log",
    resources:
        **RESOURCES,
    params:
        labels=settings["labels"],
        fingerprint=fingerprints.of_presentation,
    run:
        launch(pictures.draw_roc, input, output, wildcards, threads, log)


rule draw_roc_of_all:
    """Plot every model's ROC curve in one figure."""
    input:
        profile=work / "profile.npz",
        scores=expand(work / "models/{model}/scores.npz", model=MODELS),
    output:
        png=report(results / "roc.png", caption="captions/roc.rst", category="Summary"),
    log:
        logs / "draw_roc_of_all.log",
    resources:
        **RESOURCES,
    params:
        labels=settings["labels"],
        models=model_order,
        fingerprint=fingerprints.of_presentation,
    run:
        launch(pictures.draw_roc_of_all, input, output, wildcards, threads, log)


rule metrics:
    """Set all models beside each other and the baselines, and recommend one."""
    input:
        dataset=work / "dataset.npz",
        scores=expand(work / "models/{model}/scores.npz", model=MODELS),
        baselines=work / "baselines.npz",
        explanation=expand(work / "models/{model}/explanation.npz", model=MODELS),
        search=expand(work / "models/{model}/search.npz", model=SEARCHED_MODELS),
        notes=expand(work / "models/{model}/predictions.json", model=PREDICTING_MODELS),
    output:
        metrics=report(results / "metrics.json", caption="captions/metrics.rst", category="Summary"),
        record=work / "metrics.npz",
        summary=work / "summary.txt",
    log:
        logs / "metrics.log",
    resources:
        **RESOURCES,
    params:
        use=settings["use"],
        fingerprint=fingerprints.of_everything,
    run:
        launch(summaries.metrics, input, output, wildcards, threads, log)
