"""A model kind that is added through the registry alone: stumps, each grown on the residuals."""

from treeport.models.kinds import Kind, register


def trainer(task):
    from treeport.models.ensemble import Ensemble
    from treeport.models.exact.trainer import tree_trainer
    from treeport.models.trainer import Fitted, Trainer, TrainingSet
    from treeport.trees.nodes import Trees

    class Stumps(Trainer):
        def __init__(self, n_stumps=2):
            self.n_stumps = n_stumps

        def updated(self, params):
            return Stumps(params.get("n_stumps", self.n_stumps))

        def fit(self, training, threads=1):
            stump, stumps = tree_trainer(task, "cart").updated({"max_depth": 1}), []
            for _ in range(self.n_stumps):
                stumps.append(stump.fit(training).ensemble)
                rest = training.target - stumps[-1].outputs(training.X)[:, 0]
                training = TrainingSet.of(training.X, training.n_levels, rest, 0, training.weights)
            return Fitted(Ensemble(Trees.join(one.trees for one in stumps), "sum"))

    return Stumps()


PARAMETERS = {"n_stumps": {"type": "integer", "minimum": 1}}
register(
    Kind(
        "stumps",
        "A sum of stumps",
        PARAMETERS,
        trainer,
        links=("sum",),
        complexity=2,
        is_readable=True,
    )
)
