import pytest
import yaml

from tables import config_for, customers
from treeport.config import complete
from treeport.dataset.prepare import Preparation
from treeport.errors import InputError
from treeport.limits import LIMITS
from treeport.models.builder import ModelBuilder
from treeport.models.specs import model_specs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modles: {}", "`modles` is not a known key. Did you mean 'models'?"),
        (
            "split: {test_sise: 0.2}",
            "`split.test_sise` is not a known key. Did you mean 'test_size'?",
        ),
        (
            "split: {test_size: 25}",
            "`split.test_size` cannot be 25: it must be a number, above 0 and below 1.",
        ),
        ("clean: {drop: spend}", "`clean.drop` cannot be 'spend': it must be a list of columns"),
        ("clean: {impute: {spend: {strategy: meen}}}", "Did you mean 'mean'?"),
        ("models: {a: {kind: forrest}}", "Did you mean 'forest'?"),
        ("models: {a: {params: {}}}", "`models.a.kind` is missing"),
        ("models: {../a: {kind: cart}}", "a name that can be a folder's"),
        ("models: {a: {kind: cart, params: {max_dept: 2}}}", "Did you mean 'max_depth'?"),
        (
            "models: {a: {kind: cart, grid: {max_depth: [2, 0]}}}",
            "`models.a.grid.max_depth` cannot be 0",
        ),
        ("models: {a: {kind: cart, grid: {max_depth: []}}}", "`models.a.grid.max_depth` is empty"),
        ("models: {a: {kind: cart, params: {n_estimators: 2}}}", "does not apply to kind cart"),
        (
            "models: {a: {kind: cart, params: {min_error_decrease: 2}}}",
            "does not apply to classification",
        ),
        ("models: {a: {kind: cart, params: {class_weight: {lef: 2}}}}", "Did you mean 'left'?"),
        ("search: {metric: rmse}", "cannot be 'rmse' in classification"),
        ("clean: {drop: [spned]}", "`clean.drop` names the column 'spned'"),
        ("clean: {impute: {spend: {strategy: mean, by: churn}}}", "names the target"),
        ("clean: {impute: {plan: {strategy: mean}}}", "can only use its `mode`"),
        ("split: {time: plan}", "needs dates or numbers"),
        ("split: {test_size: 0.999}", "too few rows"),
        ("positive: lft", "Did you mean 'left'?"),
        ("task: regression", "holds 'left', 'stayed'"),
        ("results: out{1}", "cannot hold { }"),
    ],
)
def test_a_mistake_gets_one_clear_message(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        config = config_for(tmp_path, customers(), **yaml.safe_load(text))
        ModelBuilder(config, Preparation(config).dataset(), next(iter(config.models)))
    assert message in str(caught.value)


def test_yamls_surprises_are_undone(tmp_path):
    text = """
    positive: yes
    clean:
    models:
      1:
        kind: cart
        grid: {ccp_alpha: [1e-3, 0], max_depth: [2, null]}
        params: {category_guard: }
    """
    config = config_for(tmp_path, customers(), "paper", **yaml.safe_load(text))
    assert config.models["1"].grid == {"ccp_alpha": [0.001, 0], "max_depth": [2, None]}
    assert config.models["1"].params == {"category_guard": None}
    assert Preparation(config).dataset().profile.positive_label == "Yes"


def test_too_many_candidates_are_refused_without_listing_them():
    grid = {
        name: list(range(2, 1000))
        for name in ("max_depth", "min_samples_split", "min_samples_leaf")
    }
    with pytest.raises(InputError, match="994,011,992 candidates; the limit is 10,000"):
        model_specs(
            complete({"data": "x", "target": "y", "models": {"a": {"kind": "cart", "grid": grid}}})
        )


@pytest.mark.parametrize(
    ("what", "most"),
    [("cells", 500), ("columns", 5), ("classes", 1), ("categories", 3), ("dummy columns", 3)],
)
def test_each_limit_on_a_table_is_enforced(tmp_path, monkeypatch, what, most):
    monkeypatch.setitem(LIMITS, what, most)
    with pytest.raises(InputError, match=f"{what}; the limit is {most}"):
        Preparation(config_for(tmp_path, customers(), clean={"dummies": ["plan"]})).dataset()


@pytest.mark.parametrize(
    "model", [{"params": {"loss": "poisson"}}, {"grid": {"loss": ["poisson"]}}]
)
def test_a_loss_for_numbers_makes_the_task_a_regression(model):
    config = {"data": "rows.csv", "target": "y", "models": {"b": {"kind": "boost", **model}}}
    assert complete(config).task == "regression"
