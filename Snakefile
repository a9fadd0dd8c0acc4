from treeport.config import restore_types
from treeport.pipeline.run import Run

# A --configfile would be merged over this one, and so inherit the Titanic's settings.
if not workflow.overwrite_configfiles:

    configfile: "config.yaml"


report: "workflow/rules/captions/workflow.rst"


restore_types(config, workflow.config_settings.config_args)

# Which files a run makes depends on the task, which is known once the table has been read.
treeport = Run(config, workflow, lambda: checkpoints.prepare.get())
plan, launch = treeport.plan, treeport.launch


rule all:
    input:
        treeport.everything,


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/explain.smk"
include: "workflow/rules/draw.smk"
include: "workflow/rules/report.smk"
