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
