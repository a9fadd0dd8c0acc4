plan, launch = treeport.plan, treeport.launch

# The config with its defaults filled in, and its folders: results/, results/.work/ and the logs.
settings = plan.settings
results, work, logs = plan.results, plan.work, plan.logs

# Snakemake cannot see the contents of the tables, the imported code or the libraries' versions.
# So each rule has a hash of them in its `params`, beside its section of the config.
fingerprints = treeport.fingerprints

MODELS = plan.names()
SEARCHED_MODELS = plan.names(lambda model: model.is_searched)
PREDICTING_MODELS = MODELS if settings["predict"] else []

FIRST = 9  # a priority: the time of a model's fit tells how long its cross-validation will take
THREADS = treeport.resources.threads
RESOURCES = {"mem_mb": treeport.resources.memory, "runtime": treeport.resources.minutes}
OF_A_MODEL = {"category": "Models", "subcategory": "{model}"}  # in Snakemake's own report


def model_settings(wildcards):
    return settings["models"][wildcards.model]


def slowest_first(wildcards):
    """A priority. A long cross-validation that started last would leave the other cores idle."""
    return plan.models[wildcards.model].kind.complexity


def model_order(wildcards):
    return MODELS


wildcard_constraints:
    model=plan.pattern(),
    part=r"\d+",
    parts=r"\d+",


onstart:
    treeport.start()


onsuccess:
    treeport.succeed()


onerror:
    treeport.fail()
