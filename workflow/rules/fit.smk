from treeport.pipeline.steps import training


rule fit:
    """Grow a model's trees on the training rows."""
    input:
        dataset=work / "dataset.npz",
        tuned=plan.tuned,
        parts=plan.tree_parts,
    output:
        grown=work / "models/{model}/grown.npz",
        fit=work / "models/{model}/fit.npz",
        extra_predictions=work / "models/{model}/extra_predictions.npz",
    log:
        logs / "{model}/fit.log",
    priority: FIRST
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(training.fit, input, output, wildcards, threads, log)


rule grow_part:
    """On a cluster: grow a part of a forest's trees."""
    input:
        dataset=work / "dataset.npz",
        tuned=plan.tuned,
    output:
        part=temp(work / "models/{model}/trees-{part}-of-{parts}.npz"),
    log:
        logs / "{model}/trees-{part}-of-{parts}.log",
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(training.grow_part, input, output, wildcards, threads, log)


rule calibrate:
    """Give the trees their calibration, cut-off and range, from out-of-fold predictions."""
    input:
        dataset=work / "dataset.npz",
        grown=work / "models/{model}/grown.npz",
        folds=work / "models/{model}/folds.npz",
    output:
        model=results / "models/{model}/model.npz",
    log:
        logs / "{model}/calibrate.log",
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
        launch(training.calibrate, input, output, wildcards, threads, log)


rule refit:
    """Grow the trees again on all rows, with the same hyperparameters."""
    input:
        dataset=work / "dataset.npz",
        tuned=plan.tuned,
    output:
        grown=work / "models/{model}/grown_refit.npz",
    log:
        logs / "{model}/refit.log",
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(training.refit, input, output, wildcards, threads, log)


rule calibrate_refit:
    """Calibrate the trees that were grown on all rows, from the same out-of-fold predictions."""
    input:
        dataset=work / "dataset.npz",
        grown=work / "models/{model}/grown_refit.npz",
        folds=work / "models/{model}/folds.npz",
        twin=results / "models/{model}/model.npz",
    output:
        model=results / "models/{model}/model_refit.npz",
    log:
        logs / "{model}/calibrate_refit.log",
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        cv=settings["cv"],
        decision=settings["decision"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(training.calibrate_refit, input, output, wildcards, threads, log)
