from treeport.pipeline.outputs import MINOR_OUTPUTS

MINOR_STEPS = {entry.step.__name__: entry.step for entry in MINOR_OUTPUTS}

for name, entry in zip(MINOR_STEPS, MINOR_OUTPUTS):
    [(file, path)] = plan.files_of(entry).items()
    place = OF_A_MODEL if entry.is_per_model else {"category": "Summary"}

    rule:
        name:
            name
        input:
            **plan.sources_of(entry),
        output:
            **{file: report(path, caption="captions/output.rst", **place)},
        log:
            logs / ("{model}" if entry.is_per_model else "") / f"{name}.log",
        wildcard_constraints:
            model=plan.pattern(entry.applies_to),
        resources:
            **RESOURCES,
        params:
            labels=settings["labels"] if entry.is_figure else None,
            models=None if entry.is_per_model else model_order,
            fingerprint=fingerprints.of_presentation,
            step=name,
            caption=entry.caption,
        run:
            launch(MINOR_STEPS[params.step], input, output, wildcards, threads, log)
