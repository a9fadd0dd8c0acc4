from treeport.pipeline.steps import data


checkpoint clean:
    """Read the table, set the test rows aside, drop columns, fill missing values and make dummies.

    It is a checkpoint because it finds the task, which decides some of the figures.
    """
    input:
        data=treeport.table("data"),
        test=treeport.table("test"),
        ledger=treeport.first_input,
    output:
        train=results / "data/train.csv",
        test=results / "data/test.csv",
        columns=report(
            results / "data/profile.csv", caption="captions/profile.rst", category="Data"
        ),
        dataset=work / "dataset.npz",
        profile=work / "profile.npz",
        shape=work / "shape.json",
    log:
        logs / "clean.log",
    threads: THREADS
    resources:
        **RESOURCES,
    params:
        read=settings["read"],
        clean=settings["clean"],
        split=settings["split"],
        fingerprint=fingerprints.of_dataset,
    run:
        launch(data.clean, input, output, wildcards, threads, log)
