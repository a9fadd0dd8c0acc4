from treeport.pipeline.steps import assessment, pictures, texts


rule explain:
    """Measure each column's importance, and compute SHAP values and partial dependence."""
    input:
        dataset=work / "dataset.npz",
        model=results / "models/{model}/model.npz",
        fit=work / "models/{model}/fit.npz",
    output:
        table=report(
            results / "models/{model}/importance.csv",
            caption="captions/importance.rst",
            **OF_A_MODEL,
        ),
        explanation=work / "models/{model}/explanation.npz",
    log:
        logs / "{model}/explain.log",
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        seed=settings["seed"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(assessment.explain, input, output, wildcards, threads, log)


rule draw_importance:
    """Plot the drop in the test score when each column is shuffled."""
    input:
        profile=work / "profile.npz",
        explanation=work / "models/{model}/explanation.npz",
    output:
        png=report(
            results / "models/{model}/importance.png",
            caption="captions/importance_figure.rst",
            **OF_A_MODEL,
        ),
    log:
        logs / "{model}/draw_importance.log",
    resources:
        **RESOURCES,
    params:
        labels=settings["labels"],
        fingerprint=fingerprints.of_presentation,
    run:
        launch(pictures.draw_importance, input, output, wildcards, threads, log)


rule draw_tree:
    """Draw a single tree."""
    input:
        model=results / "models/{model}/model.npz",
    output:
        png=report(results / "models/{model}/tree.png", caption="captions/tree.rst", **OF_A_MODEL),
        svg=results / "models/{model}/tree.svg",
        dot=results / "models/{model}/tree.dot",
    log:
        logs / "{model}/draw_tree.log",
    wildcard_constraints:
        model=plan.pattern(lambda model: "tree.png" in model.kind.files),
    resources:
        **RESOURCES,
    params:
        labels=settings["labels"],
        fingerprint=fingerprints.of_presentation,
    run:
        launch(pictures.draw_tree, input, output, wildcards, threads, log)


rule describe:
    """Write a single tree as rules, and each column's gain at its root."""
    input:
        dataset=work / "dataset.npz",
        model=results / "models/{model}/model.npz",
        fit=work / "models/{model}/fit.npz",
    output:
        rules=report(
            results / "models/{model}/rules.txt", caption="captions/rules.rst", **OF_A_MODEL
        ),
        root_splits=results / "models/{model}/root_splits.csv",
    log:
        logs / "{model}/describe.log",
    wildcard_constraints:
        model=plan.pattern(lambda model: "rules.txt" in model.kind.files),
    resources:
        **RESOURCES,
    params:
        fingerprint=fingerprints.of_presentation,
    run:
        launch(texts.describe, input, output, wildcards, threads, log)
