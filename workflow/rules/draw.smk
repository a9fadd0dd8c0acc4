rule draw:
    """One figure of one model."""
    input:
        profile=plan.profile,
        source=plan.figure_source,
    output:
        figure=report(
            plan.shown("{figure}.png"),
            caption="captions/figure.rst",
            category="Models",
            subcategory="{model}",
        ),
    log:
        plan.log("{model}/draw-{figure}"),
    wildcard_constraints:
        figure="roc|predicted|search|pruning|importance|shap|dependence",
    resources:
        **RESOURCES,
    params:
        key=plan.keys.pictures,
    run:
        launch("pictures.draw", input, output, wildcards, threads, log)


rule draw_tree:
    """A single tree as PNG, SVG and dot."""
    input:
        model=plan.shown("model.npz"),
    output:
        png=report(
            plan.shown("tree.png"),
            caption="captions/tree.rst",
            category="Models",
            subcategory="{model}",
        ),
        svg=plan.shown("tree.svg"),
        dot=plan.shown("tree.dot"),
    log:
        plan.log("{model}/draw-tree"),
    wildcard_constraints:
        model=plan.single_trees,
    resources:
        **RESOURCES,
    params:
        key=plan.keys.pictures,
    run:
        launch("pictures.draw_tree", input, output, wildcards, threads, log)


rule draw_curves:
    """One kind of curve for all models."""
    input:
        profile=plan.profile,
        scores=plan.of_all_models("scores.npz"),
    output:
        figure=report(
            plan.results / "{figure}.png", caption="captions/figure.rst", category="Summary"
        ),
    log:
        plan.log("draw-{figure}"),
    wildcard_constraints:
        figure="roc|precision_recall|calibration",
    resources:
        **RESOURCES,
    params:
        key=plan.keys.curves,
    run:
        launch("pictures.draw_curves", input, output, wildcards, threads, log)


rule draw_comparison:
    """Every model's score with its interval."""
    input:
        metrics=plan.metrics,
    output:
        figure=report(
            plan.results / "comparison.png", caption="captions/comparison.rst", category="Summary"
        ),
    log:
        plan.log("draw-comparison"),
    resources:
        **RESOURCES,
    params:
        key=plan.keys.wording,
    run:
        launch("pictures.draw_comparison", input, output, wildcards, threads, log)
