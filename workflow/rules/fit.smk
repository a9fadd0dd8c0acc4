rule search_part:
    """Score every candidate on a part of the search's folds."""
    input:
        dataset=plan.dataset,
    output:
        part=temp(plan.hidden("search-{part}-of-{parts}.npz")),
    log:
        plan.log("{model}/search-{part}-of-{parts}"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.model,
    run:
        launch("training.search_part", input, output, wildcards, threads, log)


rule search:
    """Pick the best candidate of a model's grid."""
    input:
        dataset=plan.dataset,
        parts=plan.search_parts,
    output:
        table=report(
            plan.shown("search.csv"),
            caption="captions/search.rst",
            category="Models",
            subcategory="{model}",
        ),
        found=plan.hidden("search.npz"),
    log:
        plan.log("{model}/search"),
    wildcard_constraints:
        model=plan.tuned,
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.model,
    run:
        launch("training.search", input, output, wildcards, threads, log)


rule grow_part:
    """Grow a part of a forest's trees."""
    input:
        dataset=plan.dataset,
        search=plan.search,
    output:
        part=temp(plan.hidden("trees-{part}-of-{parts}.npz")),
    log:
        plan.log("{model}/trees-{part}-of-{parts}"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.model,
    run:
        launch("training.grow_part", input, output, wildcards, threads, log)


rule fit:
    """Fit a model on the training rows."""
    input:
        dataset=plan.dataset,
        search=plan.search,
        parts=plan.tree_parts,
    output:
        grown=plan.hidden("grown.npz"),
        about=plan.hidden("fit.npz"),
        unseen=plan.hidden("unseen.npz"),
    log:
        plan.log("{model}/fit"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.model,
    run:
        launch("training.fit", input, output, wildcards, threads, log)


rule finish:
    """Give the trees their calibration, cut-off and range, from out-of-fold predictions."""
    input:
        dataset=plan.dataset,
        grown=plan.hidden("grown.npz"),
        folds=plan.hidden("folds.npz"),
    output:
        model=plan.shown("model.npz"),
    log:
        plan.log("{model}/finish"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.decision,
    run:
        launch("training.finish", input, output, wildcards, threads, log)


rule refit:
    """Fit the same settings on all rows."""
    input:
        dataset=plan.dataset,
        search=plan.search,
    output:
        grown=plan.hidden("grown_refit.npz"),
    log:
        plan.log("{model}/refit"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.model,
    run:
        launch("training.refit", input, output, wildcards, threads, log)


rule finish_refit:
    """Finish the trees that were fitted on all rows, from the same predictions."""
    input:
        dataset=plan.dataset,
        grown=plan.hidden("grown_refit.npz"),
        folds=plan.hidden("folds.npz"),
        twin=plan.shown("model.npz"),
    output:
        model=plan.shown("model_refit.npz"),
    log:
        plan.log("{model}/finish_refit"),
    resources:
        **RESOURCES,
    params:
        key=plan.keys.decision,
    run:
        launch("training.finish_refit", input, output, wildcards, threads, log)


rule predict:
    """Apply a model to the new rows."""
    input:
        model=plan.predictor,
        predict=treeport.table("predict"),
    output:
        table=plan.shown("predictions.csv"),
        notes=plan.hidden("predictions.json"),
    log:
        plan.log("{model}/predict"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.predictions,
    run:
        launch("texts.predict", input, output, wildcards, threads, log)
