from treeport.pipeline.steps import summaries, texts


rule predict:
    """Apply a model to the new rows."""
    input:
        model=plan.predictor,
        predict=treeport.table("predict"),
    output:
        table=results / "models/{model}/predictions.csv",
        notes=work / "models/{model}/predictions.json",
    log:
        logs / "{model}/predict.log",
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        because=settings["because"],
        fingerprint=fingerprints.of_predictions,
    run:
        launch(texts.predict, input, output, wildcards, threads, log)


rule recommended_predictions:
    """Copy the recommended model's predictions, so that a script needs no model's name."""
    input:
        metrics=work / "metrics.npz",
        candidates=expand(results / "models/{model}/predictions.csv", model=MODELS),
    output:
        recommended=results / "predictions.csv",
    log:
        logs / "recommended_predictions.log",
    resources:
        **RESOURCES,
    params:
        use=settings["use"],
        fingerprint=fingerprints.of_everything,
    run:
        launch(summaries.copy_recommended, input, output, wildcards, threads, log)


rule recommended_model:
    """Copy the recommended model, or with `refit` its refitted twin."""
    input:
        metrics=work / "metrics.npz",
        candidates=[plan.final_model(name) for name in MODELS],
    output:
        recommended=results / "model.npz",
    log:
        logs / "recommended_model.log",
    resources:
        **RESOURCES,
    params:
        use=settings["use"],
        fingerprint=fingerprints.of_everything,
    run:
        launch(summaries.copy_recommended, input, output, wildcards, threads, log)
