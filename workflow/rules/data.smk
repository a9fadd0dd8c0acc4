checkpoint prepare:
    """Read, split, type and screen the table."""
    input:
        ledger=treeport.first_input,
        data=treeport.table("data"),
        test=treeport.table("test"),
    output:
        dataset=plan.dataset,
        profile=plan.profile,
        shape=plan.shape,
        columns=report(
            plan.results / "data/profile.csv", caption="captions/profile.rst", category="Data"
        ),
        train=plan.results / "data/train.csv",
        test=plan.results / "data/test.csv",
    log:
        plan.log("prepare"),
    threads: plan.threads
    resources:
        **RESOURCES,
    params:
        key=plan.keys.dataset,
    run:
        launch("data.prepare", input, output, wildcards, threads, log)
