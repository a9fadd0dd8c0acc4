from treeport.pipeline.steps import training


rule search:
    """Score every candidate of a model's grid by cross-validation, and pick the best."""
    input:
        dataset=work / "dataset.npz",
        parts=plan.search_parts,
    output:
        table=report(
            results / "models/{model}/search.csv", caption="captions/search.rst", **OF_A_MODEL
        ),
        search=work / "models/{model}/search.npz",
        tuned=work / "models/{model}/tuned.json",
    log:
        logs / "{model}/search.log",
    wildcard_constraints:
        model=plan.pattern(lambda model: model.is_searched),
    priority: FIRST
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(training.search, input, output, wildcards, threads, log)


rule search_part:
    """On a cluster: score every candidate on a part of the search's folds."""
    input:
        dataset=work / "dataset.npz",
    output:
        part=temp(work / "models/{model}/search-{part}-of-{parts}.npz"),
    log:
        logs / "{model}/search-{part}-of-{parts}.log",
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(training.search_part, input, output, wildcards, threads, log)


rule tune:
    """Pick the default forest's hyperparameters from small forests, with no full search."""
    input:
        dataset=work / "dataset.npz",
    output:
        tuned=work / "models/{model}/tuned.json",
    log:
        logs / "{model}/tune.log",
    wildcard_constraints:
        model=plan.pattern(lambda model: not model.is_searched),
    priority: FIRST
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        model=model_settings,
        search=settings["search"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(training.tune, input, output, wildcards, threads, log)
