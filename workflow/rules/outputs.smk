for entry in OUTPUTS:
    paths = plan.files_of(entry)
    paths[entry.files[0]] = report(
        paths[entry.files[0]],
        caption="captions/output.rst",
        category="Models" if entry.is_per_model else "Summary",
        subcategory="{model}" if entry.is_per_model else None,
    )

    rule:
        name:
            entry.rule
        input:
            **plan.sources_of(entry),
        output:
            **paths,
        log:
            plan.log(f"{{model}}/{entry.rule}" if entry.is_per_model else entry.rule),
        wildcard_constraints:
            model=plan.pattern(entry.applies_to),
        resources:
            **RESOURCES,
        params:
            key=plan.keys.output(entry),
            step=entry.step,
            caption=entry.caption,
        run:
            launch(params.step, input, output, wildcards, threads, log)
