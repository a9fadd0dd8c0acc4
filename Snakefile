from treeport.config import restore_types
from treeport.pipeline.outputs import OUTPUTS
from treeport.pipeline.run import check_config_files, run_for
from treeport.pipeline.snakemake_internals import Snakemake

host = Snakemake(workflow)

# As a module, this workflow is given its config. See docs/snakemake.md.
if not host.is_module:
    check_config_files(host.configfiles or ["config.yaml"])

    # A --configfile would be merged over this one, and so inherit the Titanic's settings.
    if not host.configfiles:

        configfile: "config.yaml"

    report: "workflow/rules/captions/workflow.rst"

    restore_types(config, host.config_arguments)


# Which files a run makes depends on the task, which is known once the table has been read.
treeport = run_for(config, host, lambda: checkpoints.prepare.get())
plan, launch = treeport.plan, treeport.launch


rule all:
    input:
        treeport.everything,
    localrule: True


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/explain.smk"
include: "workflow/rules/outputs.smk"
include: "workflow/rules/report.smk"
