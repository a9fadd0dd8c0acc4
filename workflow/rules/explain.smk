rule explain:
    """Importances, SHAP values and partial dependence."""
    input:
        dataset=plan.dataset,
        model=plan.shown("model.npz"),
        about=plan.hidden("fit.npz"),
    output:
        table=report(
            plan.shown("importance.csv"),
            caption="captions/importance.rst",
            category="Models",
            subcategory="{model}",
        ),
        found=plan.hidden("explanation.npz"),
    log:
        plan.log("{model}/explain"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.dataset,
    run:
        launch("assessment.explain", input, output, wildcards, threads, log)


rule describe:
    """A single tree as rules and as SQL, and why its root splits as it does."""
    input:
        dataset=plan.dataset,
        model=plan.shown("model.npz"),
        about=plan.hidden("fit.npz"),
    output:
        rules=report(
            plan.shown("rules.txt"),
            caption="captions/rules.rst",
            category="Models",
            subcategory="{model}",
        ),
        sql=plan.shown("model.sql"),
        splits=plan.shown("root_splits.csv"),
    log:
        plan.log("{model}/describe"),
    wildcard_constraints:
        model=plan.single_trees,
    resources:
        **RESOURCES,
    params:
        key=plan.keys.wording,
    run:
        launch("texts.describe", input, output, wildcards, threads, log)
