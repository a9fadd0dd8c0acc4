from treeport.config import restore_types
from treeport.runtime.run import check_config_files, run_for
from treeport.runtime.snakemake_internals import Snakemake

host = Snakemake(workflow)

# As a module, this workflow is given its config. See docs/snakemake.md.
if not host.is_module:
    check_config_files(host.configfiles or ["config.yaml"])

    # A --configfile would be merged over this one, and so inherit the Titanic's settings.
    if not host.configfiles:

        configfile: "config.yaml"

    report: "workflow/rules/captions/workflow.rst"

    restore_types(config, host.config_arguments)


treeport = run_for(config, host, lambda: checkpoints.clean.get())


rule all:
    """Every result that the config asks for, from report.html to the manifest."""
    input:
        treeport.everything,
        treeport.plan.results_by_task,
    localrule: True


include: "workflow/rules/common.smk"
include: "workflow/rules/clean.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/explain.smk"
include: "workflow/rules/predict.smk"
include: "workflow/rules/minor_outputs.smk"
include: "workflow/rules/report.smk"
